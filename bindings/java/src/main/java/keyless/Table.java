package keyless;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import keyless.Reader.NumberFact;
import keyless.Reader.TextFact;

/**
 * A map, filter or minimal perfect hash that does not store its keys. Any number of threads may use
 * one table, and any of them may close it.
 *
 * <p>A key is an integer (also a BigInteger), String, byte[], Boolean, BigDecimal, UUID, LocalDate,
 * LocalDateTime, Instant, OffsetDateTime or ZonedDateTime, or a List of those with one for each key
 * column. A look-up throws IllegalArgumentException for a key that is malformed, whose type cannot
 * match, or that is negative for a column of uint8, uint16 or uint32. It throws
 * IllegalStateException once the table is closed.
 */
public final class Table implements AutoCloseable {
    /** Changes how a table is opened. */
    public enum Option {
        /** Opens in constant time. A damaged table may then answer wrongly. */
        SKIP_CHECKSUM
    }

    private interface Loader {
        MemorySegment load(Arena arena) throws IOException;
    }

    private static final int CACHE_LINE_BYTES = 64;

    private final Reader reader;
    private final Kind kind;
    private final List<Column> keyColumns;
    private final List<Column> valueColumns;

    private Table(Reader reader) {
        this.reader = reader;
        kind = Kind.values()[(int) number(NumberFact.KIND) - 1];
        keyColumns = reader.keyColumns();
        valueColumns = reader.readValueColumns();
    }

    /**
     * Maps a file, which may be larger than memory. Replace such a file by renaming another over
     * it, as keyless does, and never by writing into it.
     *
     * @throws IOException if the file cannot be read, is not a table, or is damaged
     */
    public static Table open(Path file, Option... options) throws IOException {
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new FileSystemException(file.toString(), null, "not a regular file");
        }
        try (FileChannel channel = FileChannel.open(file)) {
            Loader map =
                    arena -> channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            return load(map, file.toString(), options);
        }
    }

    /**
     * Opens a copy of a table's bytes.
     *
     * @throws IOException if they are not a table, or a damaged one
     */
    public static Table fromBytes(byte[] bytes, Option... options) throws IOException {
        MemorySegment source = MemorySegment.ofArray(bytes);
        Loader copy = arena -> arena.allocate(bytes.length, CACHE_LINE_BYTES).copyFrom(source);
        return load(copy, "the bytes given", options);
    }

    private static Table load(Loader loader, String source, Option... options) throws IOException {
        boolean verify = !List.of(options).contains(Option.SKIP_CHECKSUM);
        Arena arena = Arena.ofShared();
        Table table = null;
        try {
            table = new Table(new Reader(arena, loader.load(arena), verify, source));
            return table;
        } catch (UncheckedIOException error) {
            throw new IOException(source + ": " + error.getMessage(), error.getCause());
        } finally {
            if (table == null) {
                arena.close();
            }
        }
    }

    /** Frees the table, once the calls into C that are running have ended. It may be repeated. */
    @Override
    public void close() {
        reader.close();
    }

    // ---- Describing ----

    /** Whether this is a map, a filter or an mphf. */
    public Kind kind() {
        return kind;
    }

    /** The method that built the table, such as "ribbon". */
    public String method() {
        return reader.text(TextFact.METHOD, 0);
    }

    /** The number of keys. */
    public long size() {
        return number(NumberFact.KEYS);
    }

    /** How often a key that is not in the table gets an answer all the same. */
    public double fpRate() {
        return Math.scalb(1.0, -(int) number(NumberFact.CHECK_BITS));
    }

    /** The version of the file's format. */
    public int formatVersion() {
        return (int) number(NumberFact.FORMAT_VERSION);
    }

    /** The number of keys whose answers updates have changed. */
    public long changes() {
        return number(NumberFact.CHANGES);
    }

    /** The columns of the key. */
    public List<Column> keyColumns() {
        return keyColumns;
    }

    /** The columns of a map's values. The other kinds have none. */
    public List<Column> valueColumns() {
        return valueColumns;
    }

    /** The names and texts that the build recorded, in the order of the names. */
    public Map<String, String> metadata() {
        Map<String, String> pairs = new LinkedHashMap<>();
        long count = number(NumberFact.METADATA);
        for (int i = 0; i < count; i++) {
            pairs.put(
                    reader.text(TextFact.METADATA_NAME, i), reader.text(TextFact.METADATA_TEXT, i));
        }
        return Collections.unmodifiableMap(pairs);
    }

    private long number(NumberFact fact) {
        return reader.number(fact, 0);
    }

    // ---- Presence and indexes ----

    /** Whether the key is in the table, as far as {@link #fpRate} tells. */
    public boolean contains(long key) {
        return reader.find(key, new long[1]);
    }

    /** As {@link #contains(long)}, for a key of any type. */
    public boolean contains(Object key) {
        return reader.find(key, new long[1]);
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public boolean contains(char key) {
        throw KeyField.refuseChar();
    }

    /** Whether each key is in the table. */
    public boolean[] containsMany(Keys keys) {
        var search = new Search(reader, keys, null);
        search.run();
        boolean[] present = new boolean[keys.size()];
        for (int i = 0; i < present.length; i++) {
            present[i] = search.found[i] != 0;
        }
        return present;
    }

    /**
     * An mphf's number for the key, or -1 if it is absent.
     *
     * @throws UnsupportedOperationException if the table is not an mphf
     */
    public long index(long key) {
        require(Kind.MPHF, "indexes");
        long[] answer = new long[1];
        return reader.find(key, answer) ? answer[0] : -1;
    }

    /** As {@link #index(long)}, for a key of any type. */
    public long index(Object key) {
        require(Kind.MPHF, "indexes");
        long[] answer = new long[1];
        return reader.find(key, answer) ? answer[0] : -1;
    }

    /**
     * @deprecated A char is not a key, so this always throws. Pass a String or an integer.
     */
    @Deprecated
    public long index(char key) {
        throw KeyField.refuseChar();
    }

    /** As {@link #index(long)}, for each key. */
    public long[] indexMany(Keys keys) {
        require(Kind.MPHF, "indexes");
        var search = new Search(reader, keys);
        search.run();
        return search.answers;
    }

    private void require(Kind wanted, String answers) {
        if (kind != wanted) {
            throw new UnsupportedOperationException(
                    "a table of kind %s has no %s; build one of kind %s"
                            .formatted(lowerCase(kind), answers, lowerCase(wanted)));
        }
    }

    private static String lowerCase(Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    // ---- Values ----

    /**
     * A map's only value column, as objects. Object.class takes any column.
     *
     * @throws UnsupportedOperationException if the table is not a map
     * @throws IllegalArgumentException if it has several value columns, or the class would not hold
     *     every value of the column's type exactly
     */
    public <T> Values<T> values(Class<T> type) {
        return values(onlyColumn(), type);
    }

    /** As {@link #values(Class)}, for the column of this name. */
    public <T> Values<T> values(String column, Class<T> type) {
        return values(position(column), type);
    }

    /** As {@link #values(Class)}, for the column of this number, from 0. */
    public <T> Values<T> values(int column, Class<T> type) {
        return Values.ofColumn(columnReader(column), type);
    }

    /** All of a map's value columns. */
    public Values<Row> rows() {
        require(Kind.MAP, "values");
        return Values.ofRows(
                IntStream.range(0, valueColumns.size()).mapToObj(this::columnReader).toList());
    }

    /** As {@link #values(Class)}, for integers of any type but uint64. */
    public LongValues longs() {
        return longs(onlyColumn());
    }

    /** As {@link #longs()}, for the column of this name. */
    public LongValues longs(String column) {
        return longs(position(column));
    }

    /** As {@link #longs()}, for the column of this number, from 0. */
    public LongValues longs(int column) {
        return new LongValues(numberReader(column, Dtype::fitsLong, "long"));
    }

    /**
     * As {@link #longs()}, for unsigned integers. Each long holds the bits of a uint64, for methods
     * such as {@link Long#toUnsignedString(long)}.
     */
    public LongValues unsignedLongs() {
        return unsignedLongs(onlyColumn());
    }

    /** As {@link #unsignedLongs()}, for the column of this name. */
    public LongValues unsignedLongs(String column) {
        return unsignedLongs(position(column));
    }

    /** As {@link #unsignedLongs()}, for the column of this number, from 0. */
    public LongValues unsignedLongs(int column) {
        return new LongValues(numberReader(column, Dtype::isUnsigned, "an unsigned long"));
    }

    /** As {@link #values(Class)}, for floats of any width. */
    public DoubleValues doubles() {
        return doubles(onlyColumn());
    }

    /** As {@link #doubles()}, for the column of this name. */
    public DoubleValues doubles(String column) {
        return doubles(position(column));
    }

    /** As {@link #doubles()}, for the column of this number, from 0. */
    public DoubleValues doubles(int column) {
        return new DoubleValues(numberReader(column, Dtype::isFloat, "double"));
    }

    private int onlyColumn() {
        if (valueColumns.size() > 1) {
            throw new IllegalArgumentException(
                    "the table has several value columns, so name one or use rows(): "
                            + Column.list(valueColumns));
        }
        return 0;
    }

    private int position(String column) {
        require(Kind.MAP, "values");
        return Column.position(valueColumns, column);
    }

    private ColumnReader numberReader(int position, Predicate<Dtype> fits, String wanted) {
        ColumnReader source = columnReader(position);
        if (source.column().length() > 0 || !fits.test(source.column().dtype())) {
            throw source.column().cannotReadAs(wanted);
        }
        return source;
    }

    private ColumnReader columnReader(int position) {
        require(Kind.MAP, "values");
        if (position < 0 || position >= valueColumns.size()) {
            throw new IllegalArgumentException(
                    "the table has no value column %d; from 0, it has %s"
                            .formatted(position, Column.list(valueColumns)));
        }
        Column column = valueColumns.get(position);
        int index = keyColumns.size() + position;
        int itemBytes = (int) reader.number(NumberFact.ITEM_BYTES, index);
        boolean isAnswer = reader.number(NumberFact.ANSWER_IS_ITEM, index) != 0;
        return new ColumnReader(reader, column, position, itemBytes, isAnswer);
    }
}
