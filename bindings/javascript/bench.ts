// Times look-ups in a map of uint64 values:  node bench.ts TABLE int|text KEYS

import { readFileSync } from "node:fs";
import { Table } from "./src/index.ts";

const BATCH = 65_536;
const [path, type, keysPath] = process.argv.slice(2);

function readKeys(): BigUint64Array | string[] {
    const bytes = readFileSync(keysPath);
    if (type === "int") return new BigUint64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
    const lines = [];
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
        end = bytes.indexOf("\n", start);
        if (end < 0) end = bytes.length;
        lines.push(bytes.toString("utf8", start, end));
    }
    return lines;
}

using table = await Table.open(path);
const keys = readKeys();
const batches: (typeof keys)[] = [];
for (let first = 0; first < keys.length; first += BATCH) batches.push(keys.slice(first, first + BATCH));

// The sum is kept in a typed array, which wraps at 2^64 and lets the engine add with no bigint objects.
function inBatches(sum: BigUint64Array): void {
    for (const batch of batches) {
        const values = table.getMany(batch).values as BigUint64Array;
        for (let i = 0; i < values.length; i++) sum[0] += values[i];
    }
}

function oneByOne(sum: BigUint64Array): void {
    for (let i = 0; i < keys.length; i++) sum[0] += (table.get(keys[i]) as bigint | undefined) ?? 0n;
}

/** The best of three passes after a warm-up, in nanoseconds for each key. */
function measure(pass: (sum: BigUint64Array) => void): { time: number; sum: bigint } {
    const sum = new BigUint64Array(1);
    const times = Array.from({ length: 4 }, () => {
        sum[0] = 0n;
        const start = performance.now();
        pass(sum);
        return ((performance.now() - start) * 1e6) / keys.length;
    });
    return { time: Math.min(...times.slice(1)), sum: sum[0] };
}

const batch = measure(inBatches);
const single = measure(oneByOne);
if (batch.sum !== single.sum) throw new Error("batches and single look-ups gave different values");
console.log(`{"batch": ${batch.time.toFixed(2)}, "single": ${single.time.toFixed(2)}, "sum": "${batch.sum}"}`);
