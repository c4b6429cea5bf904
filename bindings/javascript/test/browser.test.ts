// Runs the built package and its example page in headless Chromium, against a server on this machine.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join } from "node:path";
import { after, type TestContext, test } from "node:test";
import { chromium } from "playwright-core";
import { buildFile, golden, setting } from "./support.ts";

const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript" };
const digests = ["password", "123456", "blåbær"].map((password) => hash("sha1", password).toUpperCase());

const executablePath = process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
assert(executablePath, "these tests need chromium on PATH");
const browser = await chromium.launch({
    executablePath,
    args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
});
after(() => browser.close());

/** Opens the page with this file as its table. `requests` has those that the browser made or the server received. */
async function openPage(t: TestContext, table: string) {
    const requests: string[] = [];
    const server = createServer(async (request, response) => {
        const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
        requests.push(pathname);
        const path = pathname === "/example/passwords.kl" ? table : join(setting("STAGE"), pathname);
        if (!existsSync(path)) return response.writeHead(404).end();
        response.setHeader("content-type", TYPES[extname(path)] ?? "application/octet-stream");
        return response.end(await readFile(path));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const context = await browser.newContext();
    t.after(async () => {
        await context.close();
        server.close();
    });
    context.on("request", (request) => requests.push(request.url()));
    const page = await context.newPage();
    page.on("websocket", (socket) => requests.push(socket.url()));
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/example/index.html`);
    const shown = (state: string) => page.locator(`output[data-state="${state}"]`).textContent();
    return { page, requests, shown };
}

test("the page checks passwords, and typing causes no request", async (t) => {
    const { page, requests, shown } = await openPage(t, buildFile("filter", digests, "--key-type", "hex"));
    assert.equal(await shown("ready"), "The list has 3 passwords.");
    assert(requests.includes("/example/passwords.kl"));
    requests.length = 0;

    const input = page.getByLabel("Password");
    for (const password of ["password", "blåbær"]) {
        await input.pressSequentially(password);
        assert.match(String(await shown("leaked")), /has leaked/);
        await input.pressSequentially("!\n");
        assert.match(String(await shown("unlisted")), /not in the list/);
        await input.clear();
        await shown("ready");
    }

    // A last request shows that both logs work, and that anything sent before it has had time to arrive.
    await page.evaluate(() => fetch("/end"));
    assert.deepEqual(requests.toSorted(), ["/end", new URL("/end", page.url()).href]);
});

test("the page takes no password if its table is missing, damaged or of other keys", async (t) => {
    const tables = [
        [golden("missing"), /HTTP status 404/],
        [join(setting("STAGE"), "README.md"), /passwords.kl: .*not a keyless table/],
        [buildFile("filter", digests), /--key-type hex:40/],
    ] as const;
    for (const [table, message] of tables) {
        const { page, shown } = await openPage(t, table);
        assert.match(String(await shown("failed")), message);
        assert(await page.getByLabel("Password").isDisabled());
    }
});

test("a browser reads every type of value as Node does, and has no files to open", async (t) => {
    const { page } = await openPage(t, golden("columns-every-type"));
    async function readRows([entry, url]: string[]) {
        const { Table }: typeof import("../src/index.ts") = await import(entry);
        using table = await Table.from(await fetch(url));
        const keys = [1593498717746897347n, -1002395787825014099n];
        return [...keys.map((key) => table.getRow(key)), ...table.getColumns(keys).map((batch) => [...batch])].map(
            String,
        );
    }
    const url = new URL("passwords.kl", page.url()).href;
    const rows = await page.evaluate(readRows, ["/dist/index.js", url]);
    assert.match(rows[0], /16683180479441474114.*Zürich/);
    assert.deepEqual(rows, await readRows(["../src/index.ts", url]));
    await assert.rejects(page.evaluate("import('keyless').then(({ Table }) => Table.open('a.kl'))"), /use Table.from/);
});
