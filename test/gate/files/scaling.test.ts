import photon from "@silvia-odwyer/photon-node";
import fc from "fast-check";
import { expect, test } from "vitest";
import { measureImage } from "../../../host/base/image.ts";
import { fitImage } from "../../../host/gate/files/fit-image.ts";
import { layOut, scaledLength } from "../../../host/gate/files/scaling.ts";
import { agentProject, calls } from "../../support/agent.ts";
import { drawPng, imagesIn, noisePng } from "../../support/images.ts";

const markAt = (left, top) => (x, y) => (Math.abs(x - left) <= 8 && Math.abs(y - top) <= 8 ? 0 : 255);

/** The middle of an image's dark pixels, if it has any. */
function findMark(bytes) {
  const image = photon.PhotonImage.new_from_byteslice(bytes);
  const [rgba, width] = [image.get_raw_pixels(), image.get_width()];
  image.free();
  let [x, y, count] = [0, 0, 0];
  for (let at = 0; at < rgba.length / 4; at++) {
    if (rgba[at * 4] < 128) [x, y, count] = [x + (at % width), y + Math.floor(at / width), count + 1];
  }
  return count > 0 ? { x: x / count, y: y / count } : undefined;
}

const near = (x, y) => ({ x: expect.closeTo(x, -0.8), y: expect.closeTo(y, -0.8) });

test("large images that are attached or read reach the model scaled, with the same bytes after a resume", async () => {
  const { api, run } = await agentProject([calls(["files__read_file", { path: "noise.png" }]), "Seen.", "Again."], {
    "agent.yaml": { servers: { files: { builtin: "filesystem" } } },
    "wide.png": drawPng(9000, 300, markAt(8100, 200)),
    "noise.png": noisePng(1400, 1000),
  });
  expect((await run(["run", "Look.", "--attach", "wide.png"])).stdout).toBe("Seen.\n");
  await run(["resume", "last", "Once more."]);
  const [wide, noise] = imagesIn(api.requests[1]);
  expect([wide, noise].map(measureImage)).toEqual([
    { mediaType: "image/png", width: 2000, height: 67 },
    { mediaType: "image/jpeg", width: 1400, height: 1000 },
  ]);
  const factor = Number(/9000x300 .* multiply x and y by ([\d.]+)\.\]/.exec(JSON.stringify(api.requests[0]))[1]);
  const { x, y } = findMark(wide);
  expect({ x: x * factor, y: y * factor }).toEqual(near(8098, 199));
  expect(JSON.stringify(api.requests[1])).toContain("its coordinates are unchanged");
  expect(Buffer.concat(imagesIn(api.requests[2])).equals(Buffer.concat([wide, noise]))).toBe(true);
});

test("a tall page is cut into strips at full size, and the note leads back to the page's coordinates", async () => {
  const { scaled } = await fitImage(drawPng(300, 9000, markAt(100, 7000)));
  expect(scaled.pieces.map(({ width }) => width)).toEqual([300, 300, 300, 300, 300]);
  const tops = /top to y: (.*)\./.exec(scaled.note)[1].split(", ").map(Number);
  const found = scaled.pieces.flatMap(({ content }, at) => {
    const mark = findMark(content);
    return mark ? { x: mark.x, y: mark.y + tops[at] } : [];
  });
  expect(found).toEqual([{ x: 100, y: 7000 }]);
});

test("a photograph is turned as its camera noted, and what is transparent is white", async () => {
  const jpeg = photon.PhotonImage.new_from_byteslice(drawPng(1500, 2500, markAt(100, 200))).get_bytes_jpeg(80);
  const exif = Buffer.from("ffe100224578696600004d4d002a00000008000101120003000000010006000000000000", "hex");
  const { scaled } = await fitImage(Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]));
  expect(scaled.pieces).toMatchObject([{ width: 2000, height: 1200 }]);
  expect(findMark(scaled.pieces[0].content)).toEqual(near(2299 * 0.8, 80));

  const clear = new photon.PhotonImage(new Uint8Array(2100 * 10 * 4), 2100, 10).get_bytes_webp();
  expect(findMark((await fitImage(Buffer.from(clear))).scaled.pieces[0].content)).toBeUndefined();
});

test("an image that fits is left alone, and one that is damaged or has too many pixels gets a note", async () => {
  expect(await fitImage(drawPng(2000, 10))).toEqual({ size: { width: 2000, height: 10 } });
  const claiming = (side) => {
    const bytes = drawPng(4, 4);
    for (const at of [16, 20]) bytes.writeUInt32BE(side, at);
    return bytes;
  };
  expect((await fitImage(claiming(3000))).scaled).toEqual({ note: expect.stringContaining("damaged"), pieces: [] });
  expect((await fitImage(claiming(9000))).scaled.note).toContain("over 64 million pixels");
  const { run } = await agentProject([], { "a.png": claiming(9000) });
  expect(await run(["run", "Look.", "--attach", "a.png"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("at 9000x9000 it is over 64 million pixels"),
  });
});

test("strips cover any image, and are few and small enough", () => {
  const side = fc.integer({ min: 1, max: 200_000 });
  const covers = fc.property(side, side, (width, height) => {
    const layout = layOut(width, height);
    let covered = 0;
    for (const { top, rows } of layout.strips) {
      expect(top).toBeLessThanOrEqual(covered);
      expect(Math.max(scaledLength(rows, layout), scaledLength(width, layout))).toBeLessThanOrEqual(2000);
      covered = top + rows;
    }
    expect([covered, layout.strips.length <= 10]).toEqual([height, true]);
  });
  fc.assert(covers, { seed: 1, numRuns: 500 });
});
