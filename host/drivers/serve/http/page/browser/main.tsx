import { render } from "preact";

render(<h1>maitre</h1>, document.body);
