package keyless;

import java.lang.foreign.MemorySegment;

/** The look-up of one batch, a block at a time. */
final class Search {
    /** Runs after each block, while the memory that its look-ups fetched is still in the cache. */
    interface BlockAction {
        void accept(int first, int count);
    }

    /** Each key's answer, or null if only presence is wanted. */
    final long[] answers;

    /** 1 for a key that is present, and 0 for the others. */
    final byte[] found;

    private final Reader reader;
    private final Keys keys;

    Search(Reader reader, Keys keys, long[] answers) {
        this.reader = reader;
        this.keys = keys;
        this.answers = answers;
        found = new byte[keys.size()];
    }

    Search(Reader reader, Keys keys) {
        this(reader, keys, new long[keys.size()]);
    }

    void run() {
        run((_, _) -> {});
    }

    void run(BlockAction action) {
        reader.checkOpen();
        var packer = new KeyPacker();
        byte[] message = new byte[Reader.MESSAGE_BYTES];
        int first = 0;
        while (first < keys.size()) {
            KeyBlock block = keys.block(first, packer);
            reader.findBlock(block, answersFrom(first), foundFrom(first), message);
            action.accept(first, block.size());
            first += block.size();
        }
    }

    MemorySegment answersFrom(int first) {
        if (answers == null) {
            return MemorySegment.NULL;
        }
        return MemorySegment.ofArray(answers).asSlice((long) first * Long.BYTES);
    }

    MemorySegment foundFrom(int first) {
        return MemorySegment.ofArray(found).asSlice(first);
    }
}
