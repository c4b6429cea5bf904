// Describes a table.

import type { Reader } from "./reader.ts";
import { DTYPES, type Dtype } from "./wasm.ts";

export type Kind = "map" | "filter" | "mphf";

export interface Column {
    /** It is "" for a column with no name. */
    readonly name: string;
    readonly dtype: Dtype;
    /** The whole type, as in "decimal(10,2)" or "float32[384]". */
    readonly type: string;
    /** The digits after the point, in a decimal or in the seconds of a time. */
    readonly scale: number;
    /** A decimal's digits in all. */
    readonly precision: number;
    /** The numbers in a vector, a k-mer's k, or a hex key's digits; otherwise 0. */
    readonly length: number;
    /** It is "" unless the column holds timestamps with a zone. */
    readonly timeZone: string;
    readonly hasNulls: boolean;
}

export interface Info {
    readonly kind: Kind;
    readonly method: string;
    /** The number of distinct keys. */
    readonly keys: number;
    /** How often a key that is not in the table is taken for one that is. */
    readonly fpRate: number;
    readonly seed: bigint;
    readonly formatVersion: number;
    /** The number of keys whose answers updates have changed. */
    readonly changes: number;
    readonly keyColumns: readonly Column[];
    readonly valueColumns: readonly Column[];
}

const KINDS: readonly Kind[] = ["map", "filter", "mphf"];

function describeColumns(reader: Reader, first: number, count: number): readonly Column[] {
    const describeColumn = (column: number): Column => ({
        name: reader.text("columnName", column),
        dtype: DTYPES[reader.number("dtype", column)] as Dtype,
        type: reader.text("columnType", column),
        scale: reader.number("scale", column),
        precision: reader.number("precision", column),
        length: reader.number("length", column),
        timeZone: reader.text("timeZone", column),
        hasNulls: reader.number("hasNulls", column) !== 0,
    });
    return Object.freeze(Array.from({ length: count }, (_, i) => Object.freeze(describeColumn(first + i))));
}

export function describe(reader: Reader): Info {
    const keyColumns = describeColumns(reader, 0, reader.number("keyColumns"));
    return Object.freeze({
        kind: KINDS[reader.number("kind") - 1],
        method: reader.text("method"),
        keys: reader.number("keys"),
        fpRate: 2 ** -reader.number("checkBits"),
        seed: reader.bigint("seed"),
        formatVersion: reader.number("formatVersion"),
        changes: reader.number("changes"),
        keyColumns,
        valueColumns: describeColumns(reader, keyColumns.length, reader.number("valueColumns")),
    });
}

export function readMetadata(reader: Reader): Map<string, string> {
    const pairAt = (i: number) => [reader.text("metadataName", i), reader.text("metadataText", i)] as const;
    return new Map(Array.from({ length: reader.number("metadata") }, (_, i) => pairAt(i)));
}
