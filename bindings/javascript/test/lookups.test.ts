import assert from "node:assert/strict";
import { test } from "node:test";
import { Decimal, type Key, Table, Uuid } from "../src/index.ts";
import { build, golden, range } from "./support.ts";

/** A map from each key to its position. */
function numbered(type: string, keys: readonly unknown[], ...options: string[]): Promise<Table> {
    const lines = keys.map((key, i) => `${key}\t${i}`);
    return build("map", lines, "--format", "tsv", "--key-type", type, "--value-type", "uint32", ...options);
}

function assertValues(table: Table, keys: Key[], expected: unknown[]): void {
    assert.deepEqual(
        keys.map((key) => table.get(key)),
        expected,
    );
    assert.deepEqual([...table.getMany(keys)], expected);
}

/** The key must be refused alone, and at either end of a batch. */
function assertRefused(table: Table, sound: Key, key: unknown, error: assert.AssertPredicate): void {
    assert.throws(() => table.has(key as Key), error);
    assert.throws(() => table.hasMany([key as Key, sound]), error);
    assert.throws(() => table.hasMany([...new Array(5000).fill(sound), key]), error);
}

test("an integer is one key as a number, a bigint, a boolean or a decimal", async () => {
    const safe = Number.MAX_SAFE_INTEGER;
    using table = await numbered("int", [0, 1, -1, safe, -safe, 2n ** 63n, 2 ** 32]);
    const keys = [
        -0,
        true,
        1n,
        -1,
        2n ** 64n - 1n,
        safe,
        -safe,
        2n ** 63n,
        -(2n ** 63n),
        2 ** 32,
        new Decimal("1.0"),
        2,
    ];
    assertValues(table, keys, [0, 1, 1, 2, 2, 3, 4, 5, 5, 6, 1, undefined]);
});

test("a key is never rounded, wrapped or coerced", async () => {
    using table = await numbered("int", [0, 1, 2n ** 53n]);
    for (const key of [1.5, Number.NaN, Infinity, 2 ** 53, 2n ** 64n, -(2n ** 63n) - 1n])
        assertRefused(table, 1, key, RangeError);
    for (const key of ["1", null, undefined, {}, [], [[1]], range(40), Symbol(), new Date(1), Uint8Array.of(1)])
        assertRefused(table, 1, key, TypeError);
    assert.throws(() => table.hasMany(Float64Array.of(1, 1.5)), /1.5 is not an integer/);
    assert.throws(() => table.has(2 ** 53), /pass a bigint/);
});

test("a typed array of any width is a batch, however long and wherever it starts", async () => {
    using table = await numbered("int", range(100));
    const numbers = range(10_001).map((i) => i % 127);
    const arrays = [
        Int8Array,
        Int16Array,
        Int32Array,
        Uint8Array,
        Uint16Array,
        Uint32Array,
        Float32Array,
        Float64Array,
    ];
    const batches = [
        ...arrays.map((array) => new array(numbers)),
        ...[BigInt64Array, BigUint64Array].map((array) => new array(numbers.map(BigInt))),
    ];
    const expected = numbers.slice(1).map((number) => (number < 100 ? number : undefined));
    for (const batch of batches) assert.deepEqual([...table.getMany(batch.subarray(1))], expected);
});

test("an mphf numbers a long batch", async () => {
    const keys = range(10_000);
    using table = await build("mphf", keys.map(String), "--key-type", "int");
    assert.deepEqual([...table.indexMany(keys).sort()], keys);
});

test("strings of any length and script match, as text or as bytes", async () => {
    const odd = [
        "é",
        "Ā",
        "日本語",
        "😀",
        "a\ufffd",
        "a\ufeff",
        "x".repeat(65),
        "é".repeat(400_000),
        "y".repeat(900_000),
    ];
    const keys = [...range(9000).map((i) => `key ${i}`), ...odd, "last"];
    using table = await numbered("text", keys);
    assertValues(table, [...keys, ""], [...range(keys.length), undefined]);
    assertValues(
        table,
        keys.map((key) => Buffer.from(key)),
        range(keys.length),
    );
    assertValues(table, ["last", Buffer.from("key 1"), "key 2"], [keys.length - 1, 1, 2]);
    assertRefused(table, "last", "a\ud83d", /lone surrogate/);
    assert.throws(() => table.hasMany(["\ud83d", "\ude00"]), /lone surrogate/);
    assertRefused(table, "last", Uint16Array.of(1), TypeError);
});

test("a value keeps its byte order mark", async () => {
    using table = await build("map", ["a\tb", "c\t\ufeffd"]);
    assert.equal(table.get("c"), "\ufeffd");
});

test("hex keys and k-mers are text, and a malformed one is an error", async () => {
    using digests = await numbered("hex:4", ["00ff", "abcd"]);
    assertValues(digests, ["ABCD", "00ff", "0000"], [1, 0, undefined]);
    assertRefused(digests, "abcd", "abcx", { name: "RangeError", message: /abcx/ });
    using kmers = await numbered("kmer:3", ["AAC", "ACG"]);
    assertValues(kmers, ["GTT", "acg", "ANG", 0b000110], [0, 1, undefined, 1]);
    assertRefused(kmers, "AAC", "AACG", RangeError);
});

test("a time matches in any class and unit, also beyond the range of nanoseconds", async () => {
    const [near, far] = ["1969-12-31T23:59:59.250Z", "9000-01-01T00:00:00Z"];
    using zoned = await numbered("timestamp[ms, UTC]", [near, far]);
    const [early, late] = [near, far].map((text) => Temporal.Instant.from(text));
    const keys = [early, late, new Date(near), late.toZonedDateTimeISO("Asia/Tokyo"), early.add({ nanoseconds: 1 })];
    assertValues(zoned, keys, [0, 1, 0, 1, undefined]);
    assertRefused(zoned, early, Temporal.PlainDateTime.from("2027-01-04"), /time zone/);
    assertRefused(zoned, early, new Date(Number.NaN), /invalid Date/);
    assertRefused(zoned, early, late.add({ nanoseconds: 1 }), /more digits/);
    using days = await numbered("date", ["1969-12-31"]);
    const day = Temporal.PlainDate.from("1969-12-31");
    assertValues(
        days,
        [day, day.withCalendar("hebrew"), day.toPlainDateTime(), day.add({ days: 1 })],
        [0, 0, 0, undefined],
    );
    assertRefused(days, day, new Date(0), TypeError);
});

test("a decimal column tells large integers from negative ones", async () => {
    using table = await numbered("decimal(30,2)", ["-1", 2n ** 64n - 1n, "-0.05"]);
    const keys = [
        2n ** 64n - 1n,
        -1,
        2n ** 64n - 1n,
        -1n,
        ...["-1", "-0.050", "-.05", "-0.051"].map((text) => new Decimal(text)),
    ];
    assertValues(table, keys, [1, 0, 1, 0, 0, 2, 2, undefined]);
    assertRefused(table, -1, new Decimal(2n ** 128n - 1n, 0), /more than 38 digits/);
});

test("decimals and UUIDs print as they are written, and refuse other text", () => {
    for (const text of ["0", "-0.05", "12.50", "-7"]) assert.equal(JSON.stringify(new Decimal(text)), `"${text}"`);
    for (const text of ["", "1e3", "1,5", "1.2.3", " 1", "0x10"]) assert.throws(() => new Decimal(text), SyntaxError);
    assert.throws(() => new Decimal(0.1 as never), TypeError);
    assert.throws(() => new Decimal(1n, 39), RangeError);
    const uuid = "123e4567-e89b-12d3-a456-426614174000";
    assert.equal(String(new Uuid(uuid.replaceAll("-", "").toUpperCase())), uuid);
    assert.throws(() => new Uuid(uuid.replace("-", "")), SyntaxError);
});

test("keys of several columns come as rows or as columns of one length", async () => {
    const numbers = range(9000);
    const shops = numbers.map((i) => `shop ${i % 7}`);
    using table = await numbered(
        "text,int32",
        numbers.map((i) => `${shops[i]}\t${i}`),
        "--key",
        "1,2",
        "--value",
        "3",
    );
    const mixed = numbers.map((i) => [shops[i], i % 1000 ? i : new Decimal(`${i}.0`)]);
    assert.deepEqual([...table.getMany(mixed)], numbers);
    assert.deepEqual([...table.getMany({ columns: [shops, Int32Array.from(numbers)] })], numbers);
    assert.throws(() => table.hasMany({ columns: [shops, [1]] }), /different lengths: 9000, 1/);
    assert.throws(() => table.hasMany([["shop 0", 0], ["shop 1"]]), /key 1 of the batch/);
});

test("a batch is an array, and may be empty", async () => {
    using table = await numbered("text", ["a"]);
    for (const batch of ["aa", 2, null, new Set(["a"]), { columns: ["aa"] }, { columns: [] }])
        assert.throws(() => table.hasMany(batch as never), TypeError);
    assert.deepEqual(table.getMany([]).values, new Uint32Array());
});

test("a batch tells null from absent, and keeps every digit", async () => {
    const lines = [`a\t${2n ** 64n - 1n}\tx`, "b\t\ty"];
    using table = await build("map", lines, "--value", "2,3", "--value-type", "uint64,text");
    const [numbers, texts] = table.getColumns(["a", "b", "c"]);
    assert.deepEqual(numbers.values, BigUint64Array.of(2n ** 64n - 1n, 0n, 0n));
    assert.deepEqual([numbers.found, numbers.isNull], [Uint8Array.of(1, 1, 0), Uint8Array.of(0, 1, 1)]);
    assert.deepEqual([...numbers], [2n ** 64n - 1n, null, undefined]);
    assert.deepEqual(texts.values, ["x", "y", null]);
    assert.throws(() => numbers.get(3), RangeError);
});

test("a batch of long vectors comes end to end", async () => {
    const vectors = [range(1000), range(1000).reverse()];
    using table = await build(
        "map",
        vectors.map((vector, i) => `k${i}\t[${vector}]`),
        "--value-type",
        "int32[1000]",
    );
    const positions = range(700).map((i) => i % 3);
    const expected = positions.flatMap((i) => vectors[i] ?? new Array(1000).fill(0));
    assert.deepEqual(table.getMany(positions.map((i) => `k${i}`)).values, Int32Array.from(expected));
});

test("a time that Temporal cannot hold is an error, and a batch has its number", async () => {
    const count = 2n ** 53n + 1n;
    using table = await build("map", [`a\t${count}`], "--value-type", "duration[s]");
    assert.throws(() => table.get("a"), { name: "RangeError", message: /getMany's values/ });
    assert.deepEqual(table.getMany(["a"]).values, BigInt64Array.of(count));
});

test("a call for another kind of table, or for an unknown column, is an error", async () => {
    using filter = await Table.open(golden("empty-filter"));
    using mphf = await Table.open(golden("empty-mphf"));
    using map = await Table.open(golden("columns-strings"));
    for (const table of [filter, mphf])
        for (const call of ["get", "getRow", "getMany", "getColumns"] as const)
            assert.throws(() => table[call]([]), /no values/);
    for (const table of [filter, map])
        for (const call of ["index", "indexMany"] as const) assert.throws(() => table[call]([]), /no .*indexes/);
    for (const column of ["town", "", "0", 2, -1, 0.5]) {
        assert.throws(() => map.get("absent", column), { name: "RangeError", message: /it has "city", "link"/ });
        assert.throws(() => map.getMany([], column), RangeError);
    }
});

test("a key of several columns that is given as arguments is told to be an array", async () => {
    using table = await Table.open(golden("columns-tuple-key"));
    assert.throws(() => table.get("a", "b"), { name: "TypeError", message: /8 columns; pass them in one array/ });
    assert.throws(() => table.has("a"), { name: "TypeError", message: /in one array/ });
});
