/** A table is damaged, too large, or closed. A mistaken key or call is a TypeError or a RangeError instead. */
export class TableError extends Error {
    override name = "TableError";
}

/** The class of a value, such as "Date" or "Temporal.Instant". Unlike instanceof, it works across realms. */
export function classOf(value: unknown): string {
    return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
