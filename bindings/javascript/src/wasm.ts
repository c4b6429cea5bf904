// The C reader's interface, as reader.h and keyless.h declare it, and the memory of one instance of it.

import { TableError } from "./errors.ts";

/** Pointers and sizes come back signed, so `>>> 0` must follow any that may reach 2 GiB. */
interface Exports {
    memory: WebAssembly.Memory;
    _initialize(): void;
    malloc(size: number): number;
    free(address: number): void;
    keyless_reader_open(bytes: number, size: number, verify: boolean, reader: number, message: number): number;
    keyless_reader_get_number(reader: number, fact: number, column: number): bigint;
    keyless_reader_get_text(reader: number, fact: number, index: number, room: number, size: number): number;
    keyless_reader_find(
        reader: number,
        columns: number,
        count: number,
        n: number,
        answers: number,
        found: number,
        message: number,
    ): number;
    keyless_reader_find_integer(reader: number, key: bigint, answer: number): number;
    keyless_reader_find_string(reader: number, key: number, size: number, answer: number): number;
    keyless_reader_read(
        reader: number,
        column: number,
        answers: number,
        found: number,
        n: number,
        items: number,
        isNull: number,
    ): void;
}

/** In the order of keyless_dtype. */
// biome-ignore format: a line for each family
export const DTYPES = [
    undefined, "bool",
    "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64",
    "float16", "float32", "float64",
    "text", "bytes", "date", "timestamp", "duration", "decimal", "uuid", "hex", "kmer",
] as const;

export type Dtype = NonNullable<(typeof DTYPES)[number]>;

/** The most keys in one call. With their answers, they stay in the CPU's cache. */
export const BLOCK = 4096;

/** A block of long strings or vectors is cut short at about this size. */
export const BLOCK_BYTES = 2 ** 20;

const PAGE_BYTES = 2 ** 16;

/** A table must end below this address, which leaves the last 64 MiB of wasm32's 4 GiB for look-ups. */
const TABLE_LIMIT = 2 ** 32 - 2 ** 26;

/**
 * Node's file system. It is not imported, since a browser could not load this module then.
 * @internal so that users need no types for Node
 */
export function fileSystem() {
    const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
    if (!files) throw new TypeError("there is no file system here; use Table.from(await fetch(url))");
    return files;
}

export function checkResponse(response: Response): void {
    if (!response.ok) throw new Error(`cannot load ${response.url || "the response"}: HTTP status ${response.status}`);
}

async function compile(): Promise<WebAssembly.Module> {
    const url = new URL("./reader.wasm", import.meta.url);
    if (url.protocol === "file:") return WebAssembly.compile(await fileSystem().readFile(url));
    const response = await fetch(url);
    checkResponse(response);
    return WebAssembly.compile(await response.arrayBuffer());
}

let compiled: Promise<WebAssembly.Module> | undefined;

/** Each table has its own instance. WebAssembly memory never shrinks, so only dropping the instance returns it. */
export class Instance {
    readonly exports: Exports;
    /** Views of the whole memory. They must be read anew after anything that allocates. */
    bytes: Uint8Array;
    view: DataView;
    /** The table has pages of its own, since malloc may round a size up to a power of two. */
    readonly tableStart: number;

    static async create(): Promise<Instance> {
        compiled ??= compile().catch((error) => {
            compiled = undefined; // The next table tries again, as the network may be back by then.
            throw error;
        });
        const { exports } = await WebAssembly.instantiate(await compiled);
        return new Instance(exports as unknown as Exports);
    }

    private constructor(exports: Exports) {
        exports._initialize();
        this.exports = exports;
        this.bytes = new Uint8Array(exports.memory.buffer);
        this.view = new DataView(exports.memory.buffer);
        this.tableStart = this.bytes.length;
    }

    /** Replaces the views if the memory has grown, which leaves the old ones empty. */
    refresh(): void {
        if (this.bytes.length) return;
        this.bytes = new Uint8Array(this.exports.memory.buffer);
        this.view = new DataView(this.exports.memory.buffer);
    }

    /** Makes room for a table of this size, and for `spare` bytes more if it must grow. Call it before `allocate`. */
    reserveTable(size: number, spare = 0): void {
        const end = this.tableStart + size;
        if (end > TABLE_LIMIT)
            throw new TableError(
                `the table is too large for WebAssembly, which holds up to ${TABLE_LIMIT - this.tableStart} bytes; ` +
                    "split its keys among several tables",
            );
        if (end <= this.bytes.length) return;
        const missing = Math.min(end + spare, TABLE_LIMIT) - this.bytes.length;
        this.exports.memory.grow(Math.ceil(missing / PAGE_BYTES));
        this.refresh();
    }

    allocate(size: number): number {
        const address = size < 2 ** 31 ? this.exports.malloc(size) >>> 0 : 0;
        this.refresh();
        if (!address) throw new RangeError(`out of memory: WebAssembly has no room for ${size} more bytes`);
        return address;
    }
}

/** A part of an instance's memory that is reused from call to call. */
export class Scratch {
    readonly instance: Instance;
    address = 0;
    #size = 0;

    constructor(instance: Instance) {
        this.instance = instance;
    }

    /** Returns the address of at least this many bytes. Their content is lost if they have to move. */
    reserve(size: number): number {
        if (size < this.#size) return this.address;
        const grown = Math.max(size + 1, Math.min(2 * this.#size, BLOCK_BYTES));
        const address = this.instance.allocate(grown);
        this.instance.exports.free(this.address);
        this.address = address;
        this.#size = grown;
        return address;
    }
}
