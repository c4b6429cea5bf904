// Installs the package into a new project, and runs the README's own commands and example there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { folder, setting } from "./support.ts";

const readme = readFileSync(new URL("../README.md", import.meta.url), "utf8");
const blocks = [...readme.matchAll(/^```(\w+)\n(.*?)^```$/gms)];
assert.deepEqual(
    blocks.map((block) => block[1]),
    ["sh", "sh", "js", "console", "sh"],
);
const [install, buildTable, example, session, buildSite] = blocks.map((block) => block[2]);

const project = join(folder, "project");
const programs = join(folder, "bin");
mkdirSync(project);
mkdirSync(programs);
symlinkSync(setting("KEYLESS"), join(programs, "keyless"));

function run(commands: string): string {
    // Installing a file needs no registry, so npm is kept from asking one.
    const env = {
        ...process.env,
        PATH: programs + delimiter + process.env.PATH,
        npm_config_offline: "true",
        FORCE_COLOR: "0",
    };
    return execFileSync("sh", ["-ec", commands], { cwd: project, env, encoding: "utf8", stdio: "pipe" });
}

writeFileSync(join(project, "package.json"), "{}");
writeFileSync(join(project, "cities.mjs"), example);
run(install.replace("path/to/keyless/build/packages", `'${dirname(setting("TARBALL"))}'`));

test("the example prints what the README shows", () => {
    run(buildTable);
    const [command, ...output] = session.split("\n");
    assert.equal(run(command.replace("$ ", "")), output.join("\n"));
});

test("the package's types pass a strict check with the example", () => {
    const tsc = fileURLToPath(new URL("../node_modules/.bin/tsc", import.meta.url));
    assert.equal(run(`'${tsc}' --strict --checkJs --noEmit --module nodenext cities.mjs`), "");
});

test("the README's commands make the password page's site", () => {
    run(buildSite);
    for (const file of ["example/index.html", "example/passwords.kl", "dist/reader.wasm"])
        assert(existsSync(join(project, "site", file)), file);
});

test("the package has both licences", () => {
    assert.match(run("cat node_modules/keyless/LICENSE"), /MIT License/);
    assert.match(run("cat node_modules/keyless/NOTICE"), /Yann Collet.*SUCH DAMAGE/s);
});
