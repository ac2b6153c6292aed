import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { tempFolder } from "../support/project.ts";

/** Temporal's development server has no TLS. This stands before it, wants a client certificate, and notes each key. */
export async function tlsFront(address) {
  const folder = tempFolder();
  const file = (name) => join(folder, name);
  const certify = (name, more) =>
    execFileSync(
      "openssl",
      `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`
        .trim()
        .split(" "),
      { cwd: folder, stdio: "ignore" },
    );
  certify("ca", "");
  certify(
    "leaf",
    "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test",
  );
  const [ca, cert, key] = ["ca.pem", "leaf.pem", "leaf.key"].map(file);

  const keys = new Set();
  const back = connect(`http://${address}`).on("error", () => {});
  const server = createSecureServer({
    ca: readFileSync(ca),
    cert: readFileSync(cert),
    key: readFileSync(key),
    requestCert: true,
  });
  server.on("stream", (stream, headers) => {
    keys.add(headers.authorization);
    const request = back.request({ ...headers, ":scheme": "http" });
    let trailers = {};
    stream.on("wantTrailers", () => stream.sendTrailers(trailers)).on("close", () => request.close(8));
    request.on("trailers", (given) => (trailers = given));
    request.on("response", (answer) => {
      const endStream = "grpc-status" in answer;
      if (!stream.destroyed) stream.respond(answer, { endStream, waitForTrailers: !endStream });
      if (!endStream) request.pipe(stream);
    });
    stream.on("error", () => {}).pipe(request.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    back.destroy();
  });
  return { address: `127.0.0.1:${server.address().port}`, ca, cert, key, keys };
}
