// Puts a table's bytes in an instance's memory. Each function returns their number.

import { classOf } from "./errors.ts";
import { checkResponse, fileSystem, type Instance } from "./wasm.ts";

export type Source = ArrayBufferLike | ArrayBufferView | Blob | Response;

/** Node reads less than 2 GiB in one call. */
const LONGEST_READ = 2 ** 30;

function loadBytes(instance: Instance, bytes: Uint8Array): number {
    instance.reserveTable(bytes.length);
    instance.bytes.set(bytes, instance.tableStart);
    return bytes.length;
}

async function loadChunks(instance: Instance, chunks: AsyncIterable<Uint8Array>): Promise<number> {
    let size = 0;
    for await (const chunk of chunks) {
        instance.reserveTable(size + chunk.length, size / 4); // Growing is slow, so it takes some to spare.
        instance.bytes.set(chunk, instance.tableStart + size);
        size += chunk.length;
    }
    return size;
}

/** Not every browser can iterate over a stream by itself. */
async function* chunksOf(stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
    const reader = stream.getReader();
    try {
        for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    } finally {
        await reader.cancel();
    }
}

export async function loadSource(instance: Instance, source: Source): Promise<number> {
    if (ArrayBuffer.isView(source))
        return loadBytes(instance, new Uint8Array(source.buffer, source.byteOffset, source.byteLength));
    if (source instanceof Blob) {
        instance.reserveTable(source.size);
        return loadChunks(instance, chunksOf(source.stream()));
    }
    if (source instanceof Response) {
        checkResponse(source);
        // The header only serves to refuse a large table early. A compressed body is longer than it says.
        instance.reserveTable(Number(source.headers.get("content-length")) || 0);
        return source.body ? loadChunks(instance, chunksOf(source.body)) : 0;
    }
    if (classOf(source).endsWith("ArrayBuffer")) return loadBytes(instance, new Uint8Array(source));
    throw new TypeError(
        `Table.from takes bytes, a Blob or a Response, not ${classOf(source)}; Table.open takes a path`,
    );
}

export async function loadFile(instance: Instance, path: string | URL): Promise<number> {
    const file = await fileSystem().open(path);
    try {
        const status = await file.stat();
        if (status.isDirectory()) throw new TypeError(`${path} is a folder, not a table`);
        if (!status.isFile()) return await loadChunks(instance, file.createReadStream({ autoClose: false }));
        instance.reserveTable(status.size);
        let size = 0;
        while (size < status.size) {
            const start = instance.tableStart + size;
            const room = instance.bytes.subarray(start, start + Math.min(status.size - size, LONGEST_READ));
            const { bytesRead } = await file.read(room);
            if (!bytesRead) break; // The file has shrunk, and the reader will call it cut short.
            size += bytesRead;
        }
        return size;
    } finally {
        await file.close();
    }
}
