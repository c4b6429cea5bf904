import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import keyless.Keys;
import keyless.LongValues;
import keyless.Table;

/** Times look-ups in a map of integers: Bench TABLE int|text KEYS */
final class Bench {
    private static final int BATCH = 65_536;
    private static final int WARM_UP = 8; // passes, after which the JIT compiler has finished

    static void main(String[] args) throws IOException {
        try (Table table = Table.open(Path.of(args[0]))) {
            boolean isUnsigned = table.valueColumns().getFirst().type().startsWith("uint");
            LongValues map = isUnsigned ? table.unsignedLongs() : table.longs();
            Path file = Path.of(args[2]);
            if (args[1].equals("int")) {
                var bytes = ByteBuffer.wrap(Files.readAllBytes(file));
                long[] keys = new long[bytes.remaining() / Long.BYTES];
                bytes.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(keys);
                Slicer slicer = (from, to) -> Keys.of(Arrays.copyOfRange(keys, from, to));
                report(map, keys.length, slicer, () -> Arrays.stream(keys).map(map::get).sum());
            } else {
                String[] keys = Files.readAllLines(file).toArray(String[]::new);
                Slicer slicer = (from, to) -> Keys.of(Arrays.copyOfRange(keys, from, to));
                LongSupplier single = () -> Arrays.stream(keys).mapToLong(map::get).sum();
                report(map, keys.length, slicer, single);
            }
        }
    }

    private interface Slicer {
        Keys slice(int from, int to);
    }

    private static void report(LongValues map, int n, Slicer slicer, LongSupplier single) {
        IntStream starts = IntStream.iterate(0, at -> at < n, at -> at + BATCH);
        var batches = starts.mapToObj(at -> slicer.slice(at, Math.min(n, at + BATCH))).toList();
        ToLongFunction<Keys> sumOf = keys -> Arrays.stream(map.getMany(keys).values()).sum();
        LongSupplier batch = () -> batches.stream().mapToLong(sumOf).sum();
        long sum = batch.getAsLong();
        String line = "{\"batch\": %s, \"single\": %s, \"sum\": \"%s\"}";
        String unsigned = Long.toUnsignedString(sum);
        IO.println(line.formatted(best(batch, sum) / n, best(single, sum) / n, unsigned));
    }

    private static double best(LongSupplier pass, long sum) {
        long[] nanos = new long[WARM_UP + 3];
        for (int i = 0; i < nanos.length; i++) {
            long start = System.nanoTime();
            if (pass.getAsLong() != sum) {
                throw new IllegalStateException("two passes gave different sums");
            }
            nanos[i] = System.nanoTime() - start;
        }
        return Arrays.stream(nanos).skip(WARM_UP).min().orElseThrow();
    }
}
