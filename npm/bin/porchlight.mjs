#!/usr/bin/env node
// Runs the gate that this package holds for the machine. Nothing is downloaded, at install time or later.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import process from "node:process";
import { fileURLToPath } from "node:url";

// Node's own code for a failure is 1, which would read as a regression.
const BAD_INPUT = 2;

/**
 * @param {string} cause
 * @returns {never}
 */
function fail(cause) {
  console.error(`error: ${cause}\nhelp: build the gate from its source, with: cargo install --locked --path gate`);
  process.exit(BAD_INPUT);
}

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "porchlight.exe" : "porchlight";
const program = fileURLToPath(new URL(`../programs/${platform}/${name}`, import.meta.url));
if (!existsSync(program)) {
  fail(`this package has no program for ${platform}`);
}

const gate = spawn(program, process.argv.slice(2), { stdio: "inherit" });
// The gate has a browser and a started site to end, so it gets the signal and is waited for.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console has told it already, and `kill` would leave it no time.
  process.on(signal, () => process.platform === "win32" || gate.kill(signal));
}
gate.on("error", (error) => fail(`${program} does not start: ${error.message}`));
gate.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
