/// <reference lib="esnext" preserve="true" />

export { TableError } from "./errors.ts";
export type { Column, Info, Kind } from "./info.ts";
export type { Key, KeyColumn, KeyItem, Keys } from "./keys.ts";
export type { Source } from "./load.ts";
export { Decimal, Uuid } from "./scalars.ts";
export { type OpenOptions, Table } from "./table.ts";
export type { NumberArray, Value, Values } from "./values.ts";
export type { Dtype } from "./wasm.ts";
