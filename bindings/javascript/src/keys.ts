// Writes JavaScript's values as the C reader's arrays of keys. Each value goes by its own type, and the reader decides
// whether that can match the table's.

import { classOf } from "./errors.ts";
import { DECIMAL_LIMIT, Decimal, MOST_DECIMAL_DIGITS, Uuid } from "./scalars.ts";
import { BLOCK_BYTES, type Dtype, type Scratch } from "./wasm.ts";

/** A key, or one column of a key. A number must be a safe integer. */
export type KeyItem =
    | number
    | bigint
    | boolean
    | string
    | Uint8Array
    | Decimal
    | Uuid
    | Date
    | Temporal.Instant
    | Temporal.ZonedDateTime
    | Temporal.PlainDateTime
    | Temporal.PlainDate;

/** A key of several columns is an array. */
export type Key = KeyItem | readonly KeyItem[];

/** One column of a batch: an array, or a typed array of integers. */
export type KeyColumn = ArrayLike<KeyItem> & object;

/** A batch: one column, an array of keys, or several columns of the same length. */
export type Keys = KeyColumn | readonly Key[] | { readonly columns: readonly KeyColumn[] };

/** Keys of one type in the instance's memory, as a keyless_reader_keys describes them. */
export interface Run {
    count: number;
    items: number;
    ends?: number;
    dtype: Dtype;
    scale?: number;
    hasZone?: boolean;
}

// ---- Batches ----

function checkColumn(column: unknown): KeyColumn {
    if (Array.isArray(column) || (ArrayBuffer.isView(column) && "length" in column)) return column as KeyColumn;
    throw new TypeError(`a batch of keys must be an array, a typed array or { columns }, not ${classOf(column)}`);
}

function transpose(keys: readonly unknown[], width: number): KeyColumn[] {
    const uneven = keys.findIndex((key) => !Array.isArray(key) || key.length !== width);
    if (uneven >= 0) throw new TypeError(`key ${uneven} of the batch is not an array of ${width} items, as key 0 is`);
    return Array.from({ length: width }, (_, column) => keys.map((key) => (key as KeyItem[])[column]));
}

/** Returns at least one column, and all of one length. */
export function columnsOf(keys: Keys): KeyColumn[] {
    let columns: KeyColumn[];
    if (Array.isArray(keys)) columns = Array.isArray(keys[0]) ? transpose(keys, keys[0].length) : [keys];
    else if (Object(keys) === keys && "columns" in keys) columns = Array.from(keys.columns, checkColumn);
    else columns = [checkColumn(keys)];
    if (!columns.length) throw new TypeError("a key needs at least one column");
    const lengths = columns.map((column) => column.length);
    if (lengths.some((length) => length !== lengths[0]))
        throw new RangeError(`the key columns have different lengths: ${lengths.join(", ")}`);
    return columns;
}

// ---- Strings ----

const encoder = new TextEncoder();

/** UTF-8 takes at most this many bytes for each unit of a string's length. */
export const MOST_BYTES_PER_UNIT = 3;

/** Up to about this length, a loop copies ASCII in less time than a call to the encoder takes. */
const SHORT_TEXT = 64;

/** Writes UTF-8, and returns the address of its end. */
export function putText(bytes: Uint8Array, at: number, text: string): number {
    const length = text.length;
    if (length <= SHORT_TEXT) {
        let allBits = 0;
        for (let i = 0; i < length; i++) {
            const unit = text.charCodeAt(i);
            bytes[at + i] = unit;
            allBits |= unit;
        }
        if (allBits < 0x80) return at + length;
    }
    if (!text.isWellFormed()) throw new RangeError("a key has a lone surrogate, which UTF-8 cannot hold");
    return at + encoder.encodeInto(text, bytes.subarray(at, at + MOST_BYTES_PER_UNIT * length)).written;
}

export function isBytes(item: unknown): item is Uint8Array {
    return ArrayBuffer.isView(item) && (item as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

function writeTexts(scratch: Scratch, column: KeyColumn, first: number, most: number): Run {
    let count = 0;
    let joined = "";
    for (; count < most && joined.length < BLOCK_BYTES; count++) {
        const text = column[first + count];
        if (typeof text !== "string") break;
        joined += text;
    }
    const room = MOST_BYTES_PER_UNIT * joined.length;
    const ends = scratch.reserve(4 * count + room);
    const items = ends + 4 * count;
    const { bytes, view } = scratch.instance;
    // One call encodes the whole run. If it is all ASCII, each string's length is also its size.
    const isAscii = encoder.encodeInto(joined, bytes.subarray(items, items + room)).written === joined.length;
    for (let i = 0, end = 0; i < count; i++) {
        const text = column[first + i] as string;
        end = isAscii ? end + text.length : putText(bytes, items + end, text) - items;
        view.setUint32(ends + 4 * i, end, true);
    }
    return { count, items, ends, dtype: "text" };
}

function writeByteStrings(scratch: Scratch, column: KeyColumn, first: number, most: number): Run {
    let count = 0;
    let size = 0;
    for (; count < most && size < BLOCK_BYTES; count++) {
        const key = column[first + count];
        if (!isBytes(key)) break;
        size += key.length;
    }
    const ends = scratch.reserve(4 * count + size);
    const items = ends + 4 * count;
    const { bytes, view } = scratch.instance;
    for (let i = 0, end = 0; i < count; i++) {
        const key = column[first + i] as Uint8Array;
        bytes.set(key, items + end);
        end += key.length;
        view.setUint32(ends + 4 * i, end, true);
    }
    return { count, items, ends, dtype: "bytes" };
}

// ---- Items of a fixed size ----

interface FixedType {
    dtype: Dtype;
    size: number;
    scale?: number;
    hasZone?: boolean;
    /** Writes the item, or returns false if this type cannot hold it exactly. */
    put(view: DataView, at: number, item: unknown): boolean;
}

function putSafeInteger(view: DataView, at: number, item: unknown): boolean {
    if (!Number.isSafeInteger(item)) return false;
    view.setUint32(at, (item as number) >>> 0, true);
    view.setInt32(at + 4, Math.floor((item as number) / 2 ** 32), true);
    return true;
}

function putInt64(view: DataView, at: number, item: unknown): boolean {
    if (typeof item !== "bigint") return putSafeInteger(view, at, item);
    view.setBigInt64(at, item, true);
    return BigInt.asIntN(64, item) === item;
}

function putUint64(view: DataView, at: number, item: unknown): boolean {
    if (typeof item !== "bigint") return putSafeInteger(view, at, item) && (item as number) >= 0;
    view.setBigUint64(at, item, true);
    return BigInt.asUintN(64, item) === item;
}

function putBool(view: DataView, at: number, item: unknown): boolean {
    view.setUint8(at, item ? 1 : 0);
    return typeof item === "boolean";
}

function putDate(view: DataView, at: number, item: unknown): boolean {
    if (classOf(item) !== "Temporal.PlainDate") return false;
    view.setInt32(at, (item as Temporal.PlainDate).toZonedDateTime("UTC").epochMilliseconds / 86_400_000, true);
    return true;
}

function putUuid(view: DataView, at: number, item: unknown): boolean {
    if (!(item instanceof Uuid)) return false;
    new Uint8Array(view.buffer, at, 16).set(item.toBytes());
    return true;
}

/** Nanoseconds since 1970, or undefined if the item is not a time of the given sort. */
function nanosecondsOf(item: unknown, hasZone: boolean): bigint | undefined {
    switch (classOf(item)) {
        case "Date":
            return hasZone && !Number.isNaN(Number(item)) ? BigInt(Number(item)) * 1_000_000n : undefined;
        case "Temporal.Instant":
        case "Temporal.ZonedDateTime":
            return hasZone ? (item as Temporal.Instant).epochNanoseconds : undefined;
        case "Temporal.PlainDateTime":
            return hasZone ? undefined : (item as Temporal.PlainDateTime).toZonedDateTime("UTC").epochNanoseconds;
        default:
            return undefined;
    }
}

function timestampType(scale: number, hasZone: boolean): FixedType {
    const unit = 10n ** BigInt(9 - scale);
    const put: FixedType["put"] = (view, at, item) => {
        const time = nanosecondsOf(item, hasZone);
        return time !== undefined && time % unit === 0n && putInt64(view, at, time / unit);
    };
    return { dtype: "timestamp", size: 8, scale, hasZone, put };
}

function decimalType(scale: number): FixedType {
    const put: FixedType["put"] = (view, at, item) => {
        if (!(item instanceof Decimal) || item.scale > scale) return false;
        const units = item.units * 10n ** BigInt(scale - item.scale);
        view.setBigUint64(at, units, true);
        view.setBigInt64(at + 8, units >> 64n, true);
        return -DECIMAL_LIMIT < units && units < DECIMAL_LIMIT;
    };
    return { dtype: "decimal", size: 16, scale, put };
}

const WIDEST_ITEM = 16;

/** A run takes the first of these that holds its first key. Finer units come first, as they also hold coarser keys. */
const FIXED_TYPES: readonly FixedType[] = [
    { dtype: "int64", size: 8, put: putInt64 },
    { dtype: "uint64", size: 8, put: putUint64 },
    { dtype: "bool", size: 1, put: putBool },
    { dtype: "uuid", size: 16, put: putUuid },
    { dtype: "date", size: 4, put: putDate },
    ...[9, 6, 3].flatMap((scale) => [timestampType(scale, true), timestampType(scale, false)]),
];

function refuse(item: unknown): Error {
    if (typeof item === "number")
        return new RangeError(
            Number.isInteger(item)
                ? `the key ${item} is not a safe integer, so it may have been rounded; pass a bigint`
                : `the key ${item} is not an integer; for a column of decimals, pass a Decimal`,
        );
    if (typeof item === "bigint") return new RangeError(`the key ${item} is not between -2^63 and 2^64 - 1`);
    if (item instanceof Decimal) return new RangeError(`the key ${item} has more than ${MOST_DECIMAL_DIGITS} digits`);
    if (classOf(item) === "Date") return new RangeError("a key is an invalid Date");
    if ((nanosecondsOf(item, true) ?? nanosecondsOf(item, false)) !== undefined)
        return new RangeError(`the key ${item} has more digits than a 64-bit timestamp holds`);
    return new TypeError(
        `a key cannot be ${classOf(item)}; pass an integer, a boolean, a string, a Uint8Array, a date, a time, ` +
            "a Decimal or a Uuid",
    );
}

function writeFixed(scratch: Scratch, column: KeyColumn, first: number, most: number): Run {
    const items = scratch.reserve(WIDEST_ITEM * most);
    const { view } = scratch.instance;
    const item = column[first];
    const types = item instanceof Decimal ? [decimalType(item.scale)] : FIXED_TYPES;
    const type = types.find(({ put }) => put(view, items, item));
    if (!type) throw refuse(item);
    const { dtype, size, scale, hasZone, put } = type;
    let count = 1;
    while (count < most && put(view, items + size * count, column[first + count])) count++;
    return { count, items, dtype, scale, hasZone };
}

// ---- Any column ----

/** The reader takes these arrays as they are. Those of floats go item by item, since each must be a safe integer. */
const INTEGER_ARRAYS: Readonly<Record<string, Dtype | undefined>> = {
    Int8Array: "int8",
    Int16Array: "int16",
    Int32Array: "int32",
    BigInt64Array: "int64",
    Uint8Array: "uint8",
    Uint16Array: "uint16",
    Uint32Array: "uint32",
    BigUint64Array: "uint64",
};

/** Writes from 1 to `most` keys, starting at `first`. It stops early at a key that needs another type. */
export function writeRun(scratch: Scratch, column: KeyColumn, first: number, most: number): Run {
    const dtype = ArrayBuffer.isView(column) && INTEGER_ARRAYS[classOf(column)];
    if (dtype) {
        const { buffer, byteOffset, BYTES_PER_ELEMENT: size } = column as Int32Array;
        const items = scratch.reserve(size * most);
        scratch.instance.bytes.set(new Uint8Array(buffer, byteOffset + size * first, size * most), items);
        return { count: most, items, dtype };
    }
    if (typeof column[first] === "string") return writeTexts(scratch, column, first, most);
    if (isBytes(column[first])) return writeByteStrings(scratch, column, first, most);
    return writeFixed(scratch, column, first, most);
}
