#!/usr/bin/env node
require("./cli/main.cjs");
