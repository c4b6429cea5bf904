// Runs the list of cases that all the packages share. tests/bindings/write_cases.py explains its lines.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { test } from "node:test";
import { type Column, Decimal, type Key, type KeyItem, Table, TableError, Uuid } from "../src/index.ts";
import { setting } from "./support.ts";

const TABLE_LINES = ["changes", "key_column", "value_column", "metadata", "ask", "refuse"];

function parseFloatBits(bits: string): number {
    return Buffer.from(bits, "hex").readDoubleBE();
}

function parseItem(item: string): unknown {
    const [type, first, second] = item.split(":");
    const nanoseconds = () => BigInt(second) * 10n ** BigInt(9 - Number(first));
    const parsers: Record<string, () => unknown> = {
        null: () => null,
        bool: () => first === "1",
        int: () => BigInt(first),
        float: () => parseFloatBits(first),
        vector: () => first.split(",").map(parseFloatBits),
        text: () => Buffer.from(first, "hex").toString(),
        bytes: () => Uint8Array.fromHex(first),
        uuid: () => new Uuid(first),
        date: () => new Temporal.PlainDate(1970, 1, 1).add({ days: Number(first) }),
        local: () => new Temporal.Instant(nanoseconds()).toZonedDateTimeISO("UTC").toPlainDateTime(),
        instant: () => new Temporal.Instant(nanoseconds()),
        duration: () => new Temporal.Instant(nanoseconds()).since(new Temporal.Instant(0n)),
        decimal: () => new Decimal(BigInt(second), Number(first)),
    };
    assert(Object.hasOwn(parsers, type), `unknown item ${item}`);
    return parsers[type]();
}

function parseKey(items: string[]): Key {
    const key = items.map(parseItem) as KeyItem[];
    return key.length === 1 ? key[0] : key;
}

function parseValue(item: string, { dtype }: Column): unknown {
    const value = parseItem(item);
    if (Array.isArray(value)) return { float16: Float16Array, float32: Float32Array }[dtype as string]?.from(value);
    return typeof value === "bigint" && !dtype.endsWith("64") ? Number(value) : value;
}

/** Temporal's objects have no properties of their own to compare. */
function comparable(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(comparable);
    const tag = Object.prototype.toString.call(value);
    return tag.includes("Temporal") ? `${tag} ${value}` : value;
}

function assertSame(actual: unknown, expected: unknown): void {
    assert.deepEqual(comparable(actual), comparable(expected));
}

function checkValues(table: Table, keys: Key[], answers: string[][]): void {
    const columns = table.info.valueColumns;
    const rows = answers.map((items) =>
        items[0] === "absent" ? undefined : items.map((item, c) => parseValue(item, columns[c])),
    );
    assertSame(
        keys.map((key) => table.getRow(key)),
        rows,
    );
    const batches = table.getColumns(keys);
    for (const [c, { name }] of columns.entries()) {
        const expected = rows.map((row) => row?.[c]);
        assertSame(
            keys.map((key) => table.get(key, name || c)),
            expected,
        );
        assertSame([...table.getMany(keys, c)], expected);
        assertSame([...batches[c]], expected);
    }
}

function checkAsks(table: Table, asks: string[][]): void {
    const keys = asks.map((fields) => parseKey(fields.slice(0, fields.indexOf("=>"))));
    const answers = asks.map((fields) => fields.slice(fields.indexOf("=>") + 1));
    const found = answers.map(([answer]) => answer !== "absent");
    assert.deepEqual(
        keys.map((key) => table.has(key)),
        found,
    );
    assert.deepEqual(table.hasMany(keys), Uint8Array.from(found, Number));
    if (table.info.kind === "map") checkValues(table, keys, answers);
    if (table.info.kind === "mphf") {
        const indexes = answers.map(([answer], i) => (found[i] ? Number(parseItem(answer)) : undefined));
        assert.deepEqual(
            keys.map((key) => table.index(key)),
            indexes,
        );
        assert.deepEqual(
            table.indexMany(keys),
            Float64Array.from(indexes, (index) => index ?? -1),
        );
    }
}

async function checkTable([[, path, ...facts], ...lines]: string[][]): Promise<void> {
    const linesOf = (word: string) => lines.filter(([first]) => first === word).map((fields) => fields.slice(1));
    const namesAndDtypes = (columns: readonly Column[]) => columns.map(({ name, dtype }) => [name, dtype]);
    using table = await Table.open(path);
    const { kind, method, keys, fpRate, formatVersion, changes, keyColumns, valueColumns } = table.info;
    assert.deepEqual([kind, method, keys, -Math.log2(fpRate), formatVersion].map(String), facts);
    assert.equal(changes, Number(linesOf("changes")[0]?.[0] ?? 0));
    assert.deepEqual(namesAndDtypes(keyColumns), linesOf("key_column"));
    assert.deepEqual(namesAndDtypes(valueColumns), linesOf("value_column"));
    assert.deepEqual([...table.metadata], linesOf("metadata"));
    const isRefusal = (error: unknown) => error instanceof TypeError || error instanceof RangeError;
    for (const key of linesOf("refuse").map(parseKey)) {
        assert.throws(() => table.has(key), isRefusal);
        assert.throws(() => table.hasMany([key, key]), isRefusal);
    }
    checkAsks(table, linesOf("ask"));
}

const tables: string[][][] = [];
const damaged: string[] = [];
for (const line of readFileSync(setting("CASES"), "utf8").split("\n").slice(0, -1)) {
    const fields = line.split("\t");
    if (fields[0] === "table") tables.push([fields]);
    else if (fields[0] === "damaged") damaged.push(fields[1]);
    else if (TABLE_LINES.includes(fields[0])) tables[tables.length - 1].push(fields);
    else assert.fail(`unknown line: ${line}`);
}
assert(tables.length && damaged.length);

for (const lines of tables) {
    const path = lines[0][1];
    test(`${basename(dirname(path))}/${basename(path)} gives the listed answers`, () => checkTable(lines));
}

test("the answers are the same at addresses above 2 GiB", async (t) => {
    const instantiate = WebAssembly.instantiate;
    const mock = t.mock.method(WebAssembly, "instantiate", async (module: WebAssembly.Module) => {
        const instance = await instantiate(module);
        (instance.exports.memory as WebAssembly.Memory).grow(3 * 2 ** 14); // 3 GiB, which is never touched
        return instance;
    });
    const sample = tables.filter(([[, path]], i) => i % 8 === 0 || basename(path).startsWith("columns"));
    for (const lines of sample) await checkTable(lines);
    assert.equal(mock.mock.callCount(), sample.length);
});

test("a damaged file is an error, and so are its bytes", async () => {
    for (const path of damaged) {
        await assert.rejects(Table.open(path), (error) => error instanceof TableError && error.message.includes(path));
        await assert.rejects(Table.from(readFileSync(path)), TableError);
    }
});
