import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "./src/slug.mjs";

test("every space becomes a hyphen", () => assert.equal(slug("A Fine  Day"), "a-fine-day"));
