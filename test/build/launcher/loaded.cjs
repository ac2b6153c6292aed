// Given to Node with --require. At the first HTTP request it writes what has been loaded to loaded.json.
const { writeFileSync } = require("node:fs");
const vm = require("node:vm");

let source = "";
let files = 0;
vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    source += code;
    files++;
  }
};
require("node:diagnostics_channel").subscribe("http.client.request.start", () => {
  writeFileSync("loaded.json", JSON.stringify({ source, files, builtins: process.moduleLoadList }));
});
