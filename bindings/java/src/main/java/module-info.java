/** Reads keyless tables: maps, filters and minimal perfect hashes that do not store their keys. */
module keyless {
    exports keyless;
}
