// Relays messages between the page and an app. The app has a frame of its own, which inherits this document's policy:
// a frame's parent decides where it may navigate, so the app cannot leave for another site or a looser policy.
const PREFIX = "ui/notifications/sandbox-";
const frame = document.createElement("iframe");
frame.sandbox.add("allow-scripts", "allow-forms");
frame.allow = "clipboard-write *";
frame.title = "App";

/** Runs in the app. A frame with an origin of its own has no storage, and merely looking for it would throw. */
function keepStorageInMemory(): void {
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = new Map<string, string>();
    const value = {
      getItem: (key: unknown) => items.get(String(key)) ?? null,
      setItem: (key: unknown, item: unknown) => void items.set(String(key), String(item)),
      removeItem: (key: unknown) => void items.delete(String(key)),
      clear: () => items.clear(),
      key: (index: number) => [...items.keys()][index] ?? null,
      get length() {
        return items.size;
      },
    };
    Object.defineProperty(window, name, { value });
  }
}

addEventListener("message", ({ source, data }) => {
  const isOwn = String(data?.method).startsWith(PREFIX);
  if (source === parent && isOwn) {
    const setUp = document.createElement("script");
    setUp.text = `(${keepStorageInMemory})()`;
    frame.srcdoc = setUp.outerHTML + data.params.html;
    document.body.append(frame);
  } else if (source === parent) frame.contentWindow?.postMessage(data, "*");
  else if (source === frame.contentWindow && !isOwn) parent.postMessage(data, "*");
});
parent.postMessage({ jsonrpc: "2.0", method: `${PREFIX}proxy-ready`, params: {} }, "*");
