// Makes the calls to the C reader for one table. A look-up leaves its answers in the instance's memory, to be read next.

import { TableError } from "./errors.ts";
import { columnsOf, isBytes, type Key, type KeyColumn, MOST_BYTES_PER_UNIT, putText, writeRun } from "./keys.ts";
import { decodeText, type Value, type Values, type ValueType } from "./values.ts";
import { BLOCK, BLOCK_BYTES, DTYPES, type Instance, Scratch } from "./wasm.ts";

/** In the order of keyless_reader_number. */
// biome-ignore format: a line for the table and one for a column
const NUMBERS = [
    "kind", "keys", "checkBits", "seed", "formatVersion", "changes", "keyColumns", "valueColumns", "metadata",
    "dtype", "scale", "precision", "length", "hasNulls", "itemBytes", "answerIsItem",
] as const;

/** In the order of keyless_reader_text. */
const TEXTS = ["method", "columnName", "columnType", "timeZone", "metadataName", "metadataText"] as const;

/** The error for a keyless_status. Any other status is a TableError. */
const ERRORS: Readonly<Record<number, ErrorConstructor | undefined>> = {
    1: TypeError, // KEYLESS_ERROR_ARGUMENT
    2: RangeError, // KEYLESS_ERROR_MEMORY
    10: RangeError, // KEYLESS_ERROR_KEY
};

const PRESENT = 1;
const ASK_FIND = 2;
const MESSAGE_BYTES = 512;
const MOST_KEY_COLUMNS = 16;

/** The size of a keyless_reader_keys, which has five fields of 32 bits. */
const KEYS_BYTES = 20;

export class Reader {
    readonly #instance: Instance;
    // Addresses in the instance's memory:
    readonly #reader: number;
    readonly #message: number;
    readonly #arrays: number;
    readonly #answers: number;
    readonly #found: number;
    readonly #isNull: number;
    /** Room for each column of the keys, and for what is read. */
    readonly #keys: Scratch[];
    readonly #items: Scratch;
    /** In a map of plain integers, the look-up itself gives the value. */
    readonly #answerIsItem: boolean;
    readonly #keyColumns: number;

    /** Opens the table that has been loaded into the instance. `name` starts the message if that fails. */
    constructor(instance: Instance, size: number, verify: boolean, name: string) {
        this.#instance = instance;
        this.#message = instance.allocate(MESSAGE_BYTES);
        this.#arrays = instance.allocate(MOST_KEY_COLUMNS * KEYS_BYTES);
        this.#answers = instance.allocate(8 * BLOCK);
        this.#found = instance.allocate(BLOCK);
        this.#isNull = instance.allocate(BLOCK);
        this.#keys = Array.from({ length: MOST_KEY_COLUMNS }, () => new Scratch(instance));
        this.#items = new Scratch(instance);
        const result = this.#items.reserve(4);
        const status = instance.exports.keyless_reader_open(instance.tableStart, size, verify, result, this.#message);
        this.#check(status, name && `${name}: `);
        this.#reader = instance.view.getInt32(result, true);
        this.#keyColumns = this.number("keyColumns");
        this.#answerIsItem = this.number("answerIsItem", this.#keyColumns) !== 0;
    }

    /** Follows each call that may allocate or fail. */
    #check(status: number, prefix = ""): void {
        this.#instance.refresh();
        if (!status) return;
        const message = this.#instance.bytes.subarray(this.#message, this.#message + MESSAGE_BYTES);
        throw new (ERRORS[status] ?? TableError)(prefix + new TextDecoder().decode(message).split("\0")[0]);
    }

    // ---- Describing ----

    bigint(fact: (typeof NUMBERS)[number], column = 0): bigint {
        const { exports } = this.#instance;
        return BigInt.asUintN(64, exports.keyless_reader_get_number(this.#reader, NUMBERS.indexOf(fact), column));
    }

    number(fact: (typeof NUMBERS)[number], column = 0): number {
        return Number(this.bigint(fact, column));
    }

    text(fact: (typeof TEXTS)[number], index = 0): string {
        const { exports } = this.#instance;
        const size = exports.keyless_reader_get_text(this.#reader, TEXTS.indexOf(fact), index, 0, 0);
        const room = this.#items.reserve(size);
        exports.keyless_reader_get_text(this.#reader, TEXTS.indexOf(fact), index, room, size);
        return decodeText(this.#instance.bytes.subarray(room, room + size));
    }

    // ---- Looking up ----

    /** Returns whether the key is present. */
    find(key: Key): boolean {
        const outcome = this.#findQuickly(key);
        if (outcome !== ASK_FIND) return outcome === PRESENT;
        if (this.#keyColumns > 1 && !Array.isArray(key))
            throw new TypeError(`the table's key has ${this.#keyColumns} columns; pass them in one array`);
        this.#findRun(columnsOf([key]), 0, 1);
        return this.#instance.bytes[this.#found] !== 0;
    }

    #findQuickly(key: Key): number {
        const instance = this.#instance;
        const { exports } = instance;
        if (typeof key === "string") {
            const start = this.#keys[0].reserve(MOST_BYTES_PER_UNIT * key.length);
            const size = putText(instance.bytes, start, key) - start;
            return exports.keyless_reader_find_string(this.#reader, start, size, this.#answers);
        }
        if (typeof key === "number" && Number.isSafeInteger(key))
            return exports.keyless_reader_find_integer(this.#reader, BigInt(key), this.#answers);
        if (typeof key === "bigint" && (BigInt.asUintN(64, key) === key || BigInt.asIntN(64, key) === key))
            return exports.keyless_reader_find_integer(this.#reader, key, this.#answers);
        if (!isBytes(key)) return ASK_FIND;
        const start = this.#keys[0].reserve(key.length);
        instance.bytes.set(key, start);
        return exports.keyless_reader_find_string(this.#reader, start, key.length, this.#answers);
    }

    /** Looks up from 1 to `most` keys, as far as each column keeps to one type, and returns their number. */
    #findRun(columns: readonly KeyColumn[], first: number, most: number): number {
        let count = most;
        for (let c = 0; c < Math.min(columns.length, MOST_KEY_COLUMNS); c++) {
            const run = writeRun(this.#keys[c], columns[c], first, count);
            const { view } = this.#instance;
            const array = this.#arrays + c * KEYS_BYTES;
            view.setUint32(array, run.items, true);
            view.setUint32(array + 4, run.ends ?? 0, true);
            view.setUint32(array + 8, DTYPES.indexOf(run.dtype), true);
            view.setUint32(array + 12, run.scale ?? 0, true);
            view.setUint32(array + 16, run.hasZone ? 1 : 0, true);
            count = run.count;
        }
        const find = this.#instance.exports.keyless_reader_find;
        this.#check(find(this.#reader, this.#arrays, columns.length, count, this.#answers, this.#found, this.#message));
        return count;
    }

    /** Fills in `found`, and calls `onRun` while the answers of each run of keys are in memory. */
    findMany(columns: readonly KeyColumn[], found: Uint8Array, onRun?: (first: number, count: number) => void): void {
        for (let first = 0, most = BLOCK; first < found.length;) {
            const count = this.#findRun(columns, first, Math.min(most, found.length - first));
            found.set(this.#instance.bytes.subarray(this.#found, this.#found + count), first);
            onRun?.(first, count);
            first += count;
            // When one column cuts a run short, the earlier ones were written in vain. This keeps that waste small.
            most = Math.min(2 * count + 64, BLOCK);
        }
    }

    // ---- Reading the latest answers ----

    /** An mphf's number for a key of the run. It is below 2^44, so it is exact. */
    index(position: number): number {
        const { view } = this.#instance;
        const at = this.#answers + 8 * position;
        return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
    }

    /** A value of the one key that was found. */
    value(column: number, type: ValueType): Value | null {
        const instance = this.#instance;
        if (this.#answerIsItem) return type.read(instance.view, this.#answers);
        const item = this.#items.reserve(type.itemBytes);
        instance.exports.keyless_reader_read(this.#reader, column, this.#answers, 0, 1, item, this.#isNull);
        return instance.bytes[this.#isNull] ? null : type.read(instance.view, item);
    }

    /** Puts the run's values in `batch`, from position `first` on. */
    values(column: number, type: ValueType, batch: Values, first: number, count: number): void {
        const { itemBytes } = type;
        const step = Math.min(Math.ceil(BLOCK_BYTES / itemBytes), count);
        const items = this.#items.reserve(step * itemBytes);
        const { exports, bytes, view } = this.#instance;
        const { values, isNull } = batch;
        for (let done = 0; done < count; done += step) {
            const n = Math.min(step, count - done);
            const start = first + done;
            const answers = this.#answers + 8 * done;
            exports.keyless_reader_read(this.#reader, column, answers, this.#found + done, n, items, this.#isNull);
            isNull.set(bytes.subarray(this.#isNull, this.#isNull + n), start);
            if (Array.isArray(values)) {
                for (let i = 0; i < n; i++)
                    if (!isNull[start + i]) values[start + i] = type.read(view, items + i * itemBytes);
            } else {
                new Uint8Array(values.buffer).set(bytes.subarray(items, items + n * itemBytes), start * itemBytes);
            }
        }
    }
}
