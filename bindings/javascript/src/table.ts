import { TableError } from "./errors.ts";
import { describe, type Info, type Kind, readMetadata } from "./info.ts";
import { columnsOf, type Key, type Keys } from "./keys.ts";
import { loadFile, loadSource, type Source } from "./load.ts";
import { Reader } from "./reader.ts";
import { type Value, Values, type ValueType, valueTypeOf } from "./values.ts";
import { Instance } from "./wasm.ts";

export interface OpenOptions {
    /** False skips the checksum. A damaged table may then answer wrongly, but never crashes. */
    readonly verify?: boolean;
}

const WHAT_TO_CALL: Readonly<Record<Kind, string>> = {
    map: "a map, which has no indexes; call get or getMany",
    filter: "a filter, which has no values or indexes; call has or hasMany",
    mphf: "an mphf, which has no values; call index or indexMany",
};

/** A map, a filter or a minimal perfect hash (mphf). Whatever it returns is a copy, which outlives it. */
export class Table implements Disposable {
    readonly info: Info;
    #reader: Reader | undefined;
    #metadata: ReadonlyMap<string, string> | undefined;
    readonly #types: readonly ValueType[];
    readonly #columnsByName: ReadonlyMap<string, number>;

    /** Reads a file into memory. It needs Node. */
    static async open(path: string | URL, options: OpenOptions = {}): Promise<Table> {
        const instance = await Instance.create();
        return new Table(instance, await loadFile(instance, path), options, String(path));
    }

    /** Copies a table from bytes, a Blob or File, or the Response of a fetch. */
    static async from(source: Source, options: OpenOptions = {}): Promise<Table> {
        const instance = await Instance.create();
        const size = await loadSource(instance, source);
        return new Table(instance, size, options, source instanceof Response ? source.url : "");
    }

    private constructor(instance: Instance, size: number, options: OpenOptions, name: string) {
        if (!(instance instanceof Instance)) throw new TypeError("call Table.open or Table.from to get a table");
        const reader = new Reader(instance, size, options.verify !== false, name);
        this.#reader = reader;
        this.info = describe(reader);
        const { keyColumns, valueColumns } = this.info;
        this.#types = valueColumns.map((column, i) =>
            valueTypeOf(column, reader.number("itemBytes", keyColumns.length + i)),
        );
        this.#columnsByName = new Map(valueColumns.flatMap(({ name }, i) => (name ? [[name, i]] : [])));
    }

    /** Lets go of the table's memory, which the next garbage collection returns. Closing twice is harmless. */
    close(): void {
        this.#reader = undefined;
    }

    [Symbol.dispose](): void {
        this.close();
    }

    get metadata(): ReadonlyMap<string, string> {
        const reader = this.#use();
        this.#metadata ??= readMetadata(reader);
        return this.#metadata;
    }

    /** Whether the key is present, in a table of any kind. Other keys pass too, as often as `info.fpRate` says. */
    has(key: Key): boolean {
        return this.#use().find(key);
    }

    /** 1 for each key that is present, and 0 for the others. */
    hasMany(keys: Keys): Uint8Array {
        const reader = this.#use();
        const columns = columnsOf(keys);
        const found = new Uint8Array(columns[0].length);
        reader.findMany(columns, found);
        return found;
    }

    /** An mphf's number for the key, or undefined if it is absent. */
    index(key: Key): number | undefined {
        const reader = this.#use("mphf");
        return reader.find(key) ? reader.index(0) : undefined;
    }

    /** An mphf's number for each key, or -1 if it is absent. */
    indexMany(keys: Keys): Float64Array {
        const reader = this.#use("mphf");
        const columns = columnsOf(keys);
        const found = new Uint8Array(columns[0].length);
        const indexes = new Float64Array(found.length);
        reader.findMany(columns, found, (first, count) => {
            for (let i = 0; i < count; i++) indexes[first + i] = found[first + i] ? reader.index(i) : -1;
        });
        return indexes;
    }

    /** A map's value for the key: undefined if it is absent, and null for a null. Columns count from 0. */
    get(key: Key, column: string | number = 0): Value | null | undefined {
        const reader = this.#use("map");
        const isPresent = reader.find(key); // This comes first, since `column` may be a key's second column by mistake.
        const number = this.#numberOf(column);
        return isPresent ? reader.value(number, this.#types[number]) : undefined;
    }

    /** One column's values for a batch of keys. */
    getMany(keys: Keys, column: string | number = 0): Values {
        const reader = this.#use("map");
        return this.#readColumns(reader, keys, [this.#numberOf(column)])[0];
    }

    /** All of the key's values, in the order of `info.valueColumns`, or undefined if it is absent. */
    getRow(key: Key): (Value | null)[] | undefined {
        const reader = this.#use("map");
        return reader.find(key) ? this.#types.map((type, column) => reader.value(column, type)) : undefined;
    }

    /** Every column's values for a batch of keys, in the order of `info.valueColumns`. Each key is looked up once. */
    getColumns(keys: Keys): Values[] {
        return this.#readColumns(this.#use("map"), keys, [...this.#types.keys()]);
    }

    #readColumns(reader: Reader, keys: Keys, numbers: readonly number[]): Values[] {
        const columns = columnsOf(keys);
        const found = new Uint8Array(columns[0].length);
        const batches = numbers.map((number) => new Values(this.#types[number], found));
        reader.findMany(columns, found, (first, count) => {
            for (const [i, number] of numbers.entries())
                reader.values(number, this.#types[number], batches[i], first, count);
        });
        return batches;
    }

    /** Returns the reader, if the table is open and of the kind that a call needs. */
    #use(kind?: Kind): Reader {
        if (!this.#reader) throw new TableError("the table is closed");
        if (kind && kind !== this.info.kind) throw new TypeError(`the table is ${WHAT_TO_CALL[this.info.kind]}`);
        return this.#reader;
    }

    #numberOf(column: string | number): number {
        const number = typeof column === "string" ? this.#columnsByName.get(column) : column;
        if (typeof number === "number" && this.#types[number]) return number;
        const known = this.info.valueColumns.map(({ name }, i) => (name ? JSON.stringify(name) : i));
        const asked = typeof column === "string" ? JSON.stringify(column) : column;
        throw new RangeError(`the table has no value column ${asked}; it has ${known.join(", ")}`);
    }
}
