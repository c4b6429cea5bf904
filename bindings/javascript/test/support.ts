import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Table } from "../src/index.ts";

/** One of the paths that the Makefile passes. */
export function setting(name: "CASES" | "KEYLESS" | "STAGE" | "TARBALL"): string {
    const path = process.env[name];
    if (!path) throw new Error(`${name} is not set; run the tests with make`);
    return path;
}

export const folder = mkdtempSync(join(tmpdir(), "keyless-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function golden(name: string): string {
    return fileURLToPath(new URL(`../../../tests/format/golden/v2/${name}.kl`, import.meta.url));
}

let built = 0;

/** Builds a table from lines with the command line, and returns its path. */
export function buildFile(kind: string, lines: readonly string[], ...options: string[]): string {
    const path = join(folder, `${built++}.kl`);
    const input = `${lines.join("\n")}\n`;
    execFileSync(setting("KEYLESS"), ["build", kind, "-", "--quiet", "--no-header", "-o", path, ...options], { input });
    return path;
}

export function build(kind: string, lines: readonly string[], ...options: string[]): Promise<Table> {
    return Table.open(buildFile(kind, lines, ...options));
}

export function range(length: number): number[] {
    return Array.from({ length }, (_, i) => i);
}
