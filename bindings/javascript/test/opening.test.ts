import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { Table, TableError } from "../src/index.ts";
import { build, buildFile, folder, golden, range } from "./support.ts";

const ENTRY = new URL("../src/index.ts", import.meta.url);
const keys = range(30_000);
const names = keys.map((key) => `name ${key}`);
const path = buildFile(
    "map",
    keys.map((key) => `${key}\t${names[key]}`),
    "--key-type",
    "int",
);
const bytes = readFileSync(path);

test("the module imports nothing", () => {
    const module = new WebAssembly.Module(readFileSync(new URL("reader.wasm", ENTRY)));
    assert.deepEqual(WebAssembly.Module.imports(module), []);
});

test("every sort of source gives the same table", async () => {
    const padded = Buffer.concat([Buffer.alloc(3), bytes, Buffer.alloc(3)]);
    const chunks = range(Math.ceil(bytes.length / 5000)).map((i) => bytes.subarray(5000 * i, 5000 * (i + 1)));
    const stream = new ReadableStream({ pull: (out) => (chunks.length ? out.enqueue(chunks.shift()) : out.close()) });
    const pipe = join(folder, "pipe");
    execFileSync("mkfifo", [pipe]);
    const [, ...tables] = await Promise.all([
        writeFile(pipe, bytes),
        Table.open(pipe),
        Table.open(pathToFileURL(path)),
        Table.from(Uint8Array.from(bytes).buffer),
        Table.from(new DataView(padded.buffer, padded.byteOffset + 3, bytes.length)),
        Table.from(new File([bytes], "names.kl")),
        Table.from(new Response(stream, { headers: { "content-length": "100" } })),
    ]);
    for (const table of tables) assert.deepEqual(table.getMany(keys).values, names);
});

test("what is not a table is an error that says why", async () => {
    await assert.rejects(Table.open(join(folder, "missing.kl")), { code: "ENOENT" });
    await assert.rejects(Table.open(folder), /is a folder/);
    await assert.rejects(Table.from(path as never), /Table.open takes a path/);
    await assert.rejects(Table.from(new Response("gone", { status: 404 })), /HTTP status 404/);
    await assert.rejects(Table.from(new Response(null)), TableError);
    assert.throws(() => Reflect.construct(Table, [path]), /call Table.open/);
});

test("a table too large for WebAssembly is refused before it is read", async () => {
    const huge = join(folder, "huge.kl");
    writeFileSync(huge, bytes);
    truncateSync(huge, 2 ** 32 + bytes.length);
    const refusal = { name: "TableError", message: /too large for WebAssembly/ };
    await assert.rejects(Table.open(huge), refusal);
    await assert.rejects(Table.from(new Response(bytes, { headers: { "content-length": `${2 ** 32}` } })), refusal);
});

test("the checksum can be skipped, and text that is not UTF-8 is then an error", async () => {
    const damaged = readFileSync(buildFile("map", ["a\tOslo", "b\tBergen"]));
    damaged[damaged.indexOf("Oslo")] = 0xff;
    await assert.rejects(Table.from(damaged), TableError);
    using table = await Table.from(damaged, { verify: false });
    assert.equal(table.get("b"), "Bergen");
    assert.throws(() => table.get("a"), { name: "TableError", message: /UTF-8/ });
    assert.throws(() => table.getMany(["a"]), TableError);
});

test("a table describes its columns and its seed", async () => {
    const types = "decimal(10,2),timestamp[ms, UTC],int16[2]";
    using table = await build(
        "map",
        ["a\t\t2027-01-04\t[1,2]"],
        "--value",
        "2,3,4",
        "--value-type",
        types,
        "--seed",
        `${2n ** 63n}`,
    );
    const [price, time, vector] = table.info.valueColumns;
    assert.deepEqual([price.type, price.precision, price.scale, price.hasNulls], ["decimal(10,2)", 10, 2, true]);
    assert.deepEqual([time.timeZone, time.scale, time.hasNulls, vector.length], ["UTC", 3, false, 2]);
    assert.equal(table.info.seed, 2n ** 63n);
});

test("every call fails once `using` has closed the table", async () => {
    const table = await Table.open(path);
    {
        using open = table;
        assert.equal(open.get(7), "name 7");
    }
    const closed = { name: "TableError", message: "the table is closed" };
    for (const call of ["has", "index", "get", "getRow"] as const) assert.throws(() => table[call](7), closed);
    for (const call of ["hasMany", "indexMany", "getMany", "getColumns"] as const)
        assert.throws(() => table[call]([]), closed);
    assert.throws(() => table.metadata, closed);
    table.close();
});

test("results are copies, which later calls and closing leave alone", async () => {
    const table = await Table.open(golden("columns-every-type"));
    const key = 1593498717746897347n;
    const results = [table.get(key, "bytes"), table.get(key, "vector"), table.getMany([key], "vector").values];
    const copies = results.map((result) => (result as Uint8Array).slice());
    table.getColumns(range(10_000));
    table.close();
    assert.deepEqual(results, copies);
    for (const result of results as Uint8Array[]) assert.equal(result.buffer.byteLength, result.byteLength);
});

test("closing frees the memory, though the table and its results are still held", () => {
    const script = `
        import { Table } from "${ENTRY}";
        const instantiate = WebAssembly.instantiate;
        let memory;
        WebAssembly.instantiate = async (module) => {
            const instance = await instantiate(module);
            memory = new WeakRef(instance.exports.memory);
            return instance;
        };
        async function isHeld() {
            await new Promise(setImmediate);
            await gc({ type: "major", execution: "async" });
            return memory.deref() !== undefined;
        }
        const table = await Table.open(process.argv[1]);
        globalThis.held = [table, table.getMany([7]), table.metadata];
        console.log(await isHeld());
        table.close();
        console.log(await isHeld());`;
    const output = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script, path]);
    assert.equal(String(output), "true\nfalse\n");
});

test("a worker's table is its own", async () => {
    using table = await Table.open(path);
    const script = `
        const { parentPort, workerData } = require("node:worker_threads");
        import("${ENTRY}").then(async ({ Table }) => {
            using table = await Table.from(workerData);
            parentPort.postMessage(table.get(7));
        });`;
    const worker = new Worker(script, { eval: true, workerData: bytes });
    assert.deepEqual(await Promise.all([once(worker, "message"), once(worker, "exit")]), [["name 7"], [0]]);
    assert.equal(table.get(7), "name 7");
});
