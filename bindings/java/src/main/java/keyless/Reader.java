package keyless;

import static java.lang.foreign.MemorySegment.ofArray;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * An open table's memory, and every call into C that uses it.
 *
 * <p>The table's bytes and the C reader belong to one shared arena. Each call passes the reader as
 * a segment of that arena, so the JVM keeps both alive until the call returns.
 */
final class Reader {
    /** keyless_reader_number, in its order. */
    enum NumberFact {
        KIND,
        KEYS,
        CHECK_BITS,
        SEED,
        FORMAT_VERSION,
        CHANGES,
        KEY_COLUMNS,
        VALUE_COLUMNS,
        METADATA,
        DTYPE,
        SCALE,
        PRECISION,
        LENGTH,
        HAS_NULLS,
        ITEM_BYTES,
        ANSWER_IS_ITEM
    }

    /** keyless_reader_text, in its order. */
    enum TextFact {
        METHOD,
        COLUMN_NAME,
        COLUMN_TYPE,
        TIME_ZONE,
        METADATA_NAME,
        METADATA_TEXT
    }

    static final int MESSAGE_BYTES = 512;

    private static final int ERROR_MEMORY = 2;
    private static final int PRESENT = 1;
    private static final int ASK_FIND = 2;
    private static final long CLOSE_RETRY_NANOS = 50_000;
    private static final Cleaner CLEANER = Cleaner.create();

    private final MemorySegment bytes;
    private final MemorySegment handle;
    private final List<Column> keyColumns;

    /** Null for a table that takes negative keys. */
    private final UnsignedKeys unsignedKeys;

    private final Cleaner.Cleanable cleanable;
    private volatile boolean isClosed;

    /** Takes over the arena that holds the bytes, unless it fails. */
    @SuppressWarnings("restricted")
    Reader(Arena arena, MemorySegment bytes, boolean verify, String source) throws IOException {
        this.bytes = bytes;
        handle = open(bytes, verify, source).reinterpret(arena, Reader::free);
        keyColumns = readColumns(0, NumberFact.KEY_COLUMNS);
        unsignedKeys = UnsignedKeys.of(keyColumns);
        cleanable = CLEANER.register(this, () -> closeWhenIdle(arena));
    }

    List<Column> keyColumns() {
        return keyColumns;
    }

    List<Column> readValueColumns() {
        return readColumns(keyColumns.size(), NumberFact.VALUE_COLUMNS);
    }

    private List<Column> readColumns(int first, NumberFact count) {
        int end = first + (int) number(count, 0);
        return IntStream.range(first, end).mapToObj(i -> Column.read(this, i)).toList();
    }

    private static MemorySegment open(MemorySegment bytes, boolean verify, String source)
            throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            MemorySegment result = scratch.allocate(ADDRESS);
            MemorySegment message = scratch.allocate(MESSAGE_BYTES);
            int status;
            try {
                status =
                        (int)
                                Native.OPEN.invokeExact(
                                        bytes, bytes.byteSize(), verify, result, message);
            } catch (Throwable error) {
                throw unchecked(error);
            }
            if (status != 0) {
                throw new IOException(source + ": " + message.getString(0));
            }
            return result.get(ADDRESS, 0);
        }
    }

    private static void free(MemorySegment handle) {
        try {
            Native.CLOSE.invokeExact(handle);
        } catch (Throwable error) {
            throw unchecked(error);
        }
    }

    /** Stops new calls, and waits for the running ones. */
    synchronized void close() {
        isClosed = true;
        cleanable.clean();
    }

    private static void closeWhenIdle(Arena arena) {
        while (arena.scope().isAlive()) {
            try {
                arena.close();
            } catch (IllegalStateException _) { // A call is still running.
                LockSupport.parkNanos(CLOSE_RETRY_NANOS);
            }
        }
    }

    void checkOpen() {
        if (isClosed) {
            throw new IllegalStateException("the table is closed");
        }
    }

    /** A method handle declares Throwable, but a call into C throws no checked exception. */
    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return (RuntimeException) thrown;
    }

    long number(NumberFact fact, int column) {
        checkOpen();
        try {
            return (long) Native.GET_NUMBER.invokeExact(handle, fact.ordinal(), column);
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    String text(TextFact fact, int index) {
        byte[] text = new byte[Math.toIntExact(copyText(fact, index, MemorySegment.NULL))];
        copyText(fact, index, ofArray(text));
        return Utf8.decode(text);
    }

    private long copyText(TextFact fact, int index, MemorySegment room) {
        checkOpen();
        try {
            return (long)
                    Native.GET_TEXT.invokeExact(
                            handle, fact.ordinal(), index, room, room.byteSize());
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Returns whether the key is present, and puts its answer in {@code answer[0]}. */
    boolean find(long key, long[] answer) {
        if (unsignedKeys != null && key < 0) {
            return findAsBatch(key, answer); // This words the error.
        }
        checkOpen();
        int outcome;
        try {
            outcome = (int) Native.FIND_INTEGER.invokeExact(handle, key, ofArray(answer));
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
        return outcome == ASK_FIND ? findAsBatch(key, answer) : outcome == PRESENT;
    }

    boolean find(Object key, long[] answer) {
        if (key instanceof String text) {
            return findString(key, Utf8.encode(text), answer);
        }
        if (key instanceof byte[] string) {
            return findString(key, string, answer);
        }
        if (KeyPacker.isInteger(key)) {
            return find(((Number) key).longValue(), answer);
        }
        return findAsBatch(key, answer);
    }

    private boolean findString(Object key, byte[] string, long[] answer) {
        checkOpen();
        int outcome;
        try {
            outcome =
                    (int)
                            Native.FIND_STRING.invokeExact(
                                    handle, ofArray(string), (long) string.length, ofArray(answer));
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
        return outcome == ASK_FIND ? findAsBatch(key, answer) : outcome == PRESENT;
    }

    private boolean findAsBatch(Object key, long[] answer) {
        var search = new Search(this, Keys.of(Collections.singletonList(key)), answer);
        search.run();
        return search.found[0] != 0;
    }

    void findBlock(KeyBlock keys, MemorySegment answers, MemorySegment found, byte[] message) {
        checkOpen();
        if (unsignedKeys != null) {
            unsignedKeys.check(keys);
        }
        int status;
        try {
            status =
                    (int)
                            Native.FIND.invokeExact(
                                    handle,
                                    keys.items(),
                                    ofArray(keys.ends()),
                                    ofArray(keys.layouts()),
                                    keys.columns(),
                                    keys.size(),
                                    answers,
                                    found,
                                    ofArray(message));
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
        if (status == ERROR_MEMORY) {
            throw new OutOfMemoryError("keyless's reader has no memory for a batch of keys");
        }
        if (status != 0) {
            throw new IllegalArgumentException(ofArray(message).getString(0));
        }
    }

    void read(
            int column,
            MemorySegment answers,
            MemorySegment found,
            long count,
            MemorySegment items,
            MemorySegment isNull) {
        checkOpen();
        try {
            Native.READ.invokeExact(handle, column, answers, found, count, items, isNull);
        } catch (Throwable error) {
            throw unchecked(error);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Copies a string out of the table, so that it outlives it. */
    byte[] copyString(long address, long size) {
        if (size == 0) { // An empty string need not lie in the table.
            return new byte[0];
        }
        try {
            return bytes.asSlice(address - bytes.address(), size).toArray(JAVA_BYTE);
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
