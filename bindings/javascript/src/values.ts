// Turns the C reader's items into JavaScript's values.

import { TableError } from "./errors.ts";
import type { Column } from "./info.ts";
import { Decimal, Uuid } from "./scalars.ts";
import type { Dtype } from "./wasm.ts";

export type NumberArray =
    | Int8Array
    | Int16Array
    | Int32Array
    | BigInt64Array
    | Uint8Array
    | Uint16Array
    | Uint32Array
    | BigUint64Array
    | Float16Array
    | Float32Array
    | Float64Array;

/** A column of 64-bit integers always gives a bigint. A vector is a typed array. */
export type Value =
    | boolean
    | number
    | bigint
    | string
    | NumberArray
    | Decimal
    | Uuid
    | Temporal.PlainDate
    | Temporal.PlainDateTime
    | Temporal.Instant
    | Temporal.Duration;

/** Reads the item at an offset, into a value that shares no memory with the view. */
type Read = (view: DataView, at: number) => Value;

/** How one value column is read. */
export interface ValueType {
    readonly itemBytes: number;
    readonly read: Read;
    /** The class of the typed array that holds a batch, if one can. It is a name since old browsers lack some. */
    readonly array?: NumberArray[typeof Symbol.toStringTag];
}

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function decodeText(bytes: Uint8Array): string {
    try {
        return decoder.decode(bytes);
    } catch (cause) {
        throw new TableError("the table holds text that cannot be read as UTF-8; build it again", { cause });
    }
}

/** A string's item is its address and size. */
function stringAt(view: DataView, at: number): Uint8Array {
    return new Uint8Array(view.buffer, view.getUint32(at, true), view.getUint32(at + 4, true));
}

const PLAIN_TYPES: Partial<Record<Dtype, Omit<ValueType, "itemBytes">>> = {
    bool: { array: "Uint8Array", read: (view, at) => view.getUint8(at) !== 0 },
    int8: { array: "Int8Array", read: (view, at) => view.getInt8(at) },
    int16: { array: "Int16Array", read: (view, at) => view.getInt16(at, true) },
    int32: { array: "Int32Array", read: (view, at) => view.getInt32(at, true) },
    int64: { array: "BigInt64Array", read: (view, at) => view.getBigInt64(at, true) },
    uint8: { array: "Uint8Array", read: (view, at) => view.getUint8(at) },
    uint16: { array: "Uint16Array", read: (view, at) => view.getUint16(at, true) },
    uint32: { array: "Uint32Array", read: (view, at) => view.getUint32(at, true) },
    uint64: { array: "BigUint64Array", read: (view, at) => view.getBigUint64(at, true) },
    float16: { array: "Float16Array", read: (view, at) => view.getFloat16(at, true) },
    float32: { array: "Float32Array", read: (view, at) => view.getFloat32(at, true) },
    float64: { array: "Float64Array", read: (view, at) => view.getFloat64(at, true) },
    text: { read: (view, at) => decodeText(stringAt(view, at)) },
    bytes: { read: (view, at) => stringAt(view, at).slice() },
    uuid: { read: (view, at) => new Uuid(new Uint8Array(view.buffer, at, 16).toHex()) },
};

export function newNumberArray(array: NonNullable<ValueType["array"]>, size: number): NumberArray {
    return new globalThis[array](new ArrayBuffer(size));
}

function toTemporal({ dtype, timeZone }: Column, nanoseconds: bigint): Value {
    if (dtype === "duration") {
        const seconds = Number(nanoseconds / 1_000_000_000n);
        const duration = Temporal.Duration.from({ seconds, nanoseconds: Number(nanoseconds % 1_000_000_000n) });
        return duration.round({ largestUnit: "seconds" });
    }
    const instant = new Temporal.Instant(nanoseconds);
    if (timeZone) return instant;
    const wallClock = instant.toZonedDateTimeISO("UTC");
    return dtype === "date" ? wallClock.toPlainDate() : wallClock.toPlainDateTime();
}

function timeReader(column: Column): Read {
    const isDate = column.dtype === "date";
    const unit = isDate ? 86_400_000_000_000n : 10n ** BigInt(9 - column.scale);
    return (view, at) => {
        const count = isDate ? BigInt(view.getInt32(at, true)) : view.getBigInt64(at, true);
        try {
            return toTemporal(column, count * unit);
        } catch (cause) {
            const message = `Temporal cannot give the ${column.type} of ${count}; getMany's values hold that number`;
            throw new RangeError(message, { cause });
        }
    };
}

function decimalReader(scale: number): Read {
    return (view, at) => new Decimal((view.getBigInt64(at + 8, true) << 64n) | view.getBigUint64(at, true), scale);
}

export function valueTypeOf(column: Column, itemBytes: number): ValueType {
    const plain = PLAIN_TYPES[column.dtype];
    const array = plain?.array;
    if (array && column.length) {
        const read: Read = (view, at) => new globalThis[array](view.buffer.slice(at, at + itemBytes) as ArrayBuffer);
        return { itemBytes, array, read };
    }
    if (plain) return { itemBytes, array, read: plain.read };
    if (column.dtype === "decimal") return { itemBytes, array: undefined, read: decimalReader(column.scale) };
    return { itemBytes, array: column.dtype === "date" ? "Int32Array" : "BigInt64Array", read: timeReader(column) };
}

/** One column's values for a batch of keys. Iterating gives what `get` would for each key. */
export class Values implements Iterable<Value | null | undefined> {
    /**
     * Numbers, booleans, dates and times are in a typed array, with 0 where a key has no value. Vectors lie end to
     * end, and dates and times are counts of their unit. Other types are in an array, with null for no value.
     */
    readonly values: NumberArray | (Value | null)[];
    /** 1 for each key that is present. */
    readonly found: Uint8Array;
    /** 1 for each key that has no value, because it is absent or its value is null. */
    readonly isNull: Uint8Array;
    readonly #type: ValueType;

    /** @internal */
    constructor(type: ValueType, found: Uint8Array) {
        const count = found.length;
        this.values = type.array ? newNumberArray(type.array, count * type.itemBytes) : new Array(count).fill(null);
        this.found = found;
        this.isNull = new Uint8Array(count);
        this.#type = type;
    }

    get length(): number {
        return this.found.length;
    }

    /** What `get` would give for the key at this position. */
    get(position: number): Value | null | undefined {
        if (!Number.isInteger(position) || position < 0 || position >= this.length)
            throw new RangeError(`a batch of ${this.length} keys has no position ${position}`);
        if (!this.found[position]) return undefined;
        if (this.isNull[position]) return null;
        if (Array.isArray(this.values)) return this.values[position];
        return this.#type.read(new DataView(this.values.buffer), position * this.#type.itemBytes);
    }

    *[Symbol.iterator](): Iterator<Value | null | undefined> {
        for (let position = 0; position < this.length; position++) yield this.get(position);
    }
}
