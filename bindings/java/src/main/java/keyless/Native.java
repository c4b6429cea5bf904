package keyless;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;

/** The shared library in the jar, and its functions. See reader.h and heap_keys.c for them. */
@SuppressWarnings("restricted")
final class Native {
    private static final SymbolLookup LIBRARY = load();

    /** These calls take Java's arrays in place. They hold up the collector, so must be short. */
    private static final Linker.Option ON_HEAP = Linker.Option.critical(true);

    static final MethodHandle OPEN =
            link("keyless_reader_open", status(ADDRESS, JAVA_LONG, JAVA_BOOLEAN, ADDRESS, ADDRESS));
    static final MethodHandle CLOSE =
            link("keyless_reader_close", FunctionDescriptor.ofVoid(ADDRESS));
    static final MethodHandle GET_NUMBER =
            link(
                    "keyless_reader_get_number",
                    FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT, JAVA_INT));
    static final MethodHandle GET_TEXT =
            link(
                    "keyless_reader_get_text",
                    FunctionDescriptor.of(
                            JAVA_LONG, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS, JAVA_LONG),
                    ON_HEAP);
    static final MethodHandle FIND =
            link(
                    "keyless_java_find",
                    status(
                            ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS,
                            ADDRESS, ADDRESS),
                    ON_HEAP);
    static final MethodHandle FIND_INTEGER =
            link("keyless_reader_find_integer", status(ADDRESS, JAVA_LONG, ADDRESS), ON_HEAP);
    static final MethodHandle FIND_STRING =
            link(
                    "keyless_reader_find_string",
                    status(ADDRESS, ADDRESS, JAVA_LONG, ADDRESS),
                    ON_HEAP);
    static final MethodHandle READ =
            link(
                    "keyless_reader_read",
                    FunctionDescriptor.ofVoid(
                            ADDRESS, JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS),
                    ON_HEAP);

    private Native() {}

    private static FunctionDescriptor status(MemoryLayout... arguments) {
        return FunctionDescriptor.of(JAVA_INT, arguments);
    }

    private static MethodHandle link(
            String name, FunctionDescriptor type, Linker.Option... options) {
        return Linker.nativeLinker().downcallHandle(LIBRARY.findOrThrow(name), type, options);
    }

    private static SymbolLookup load() {
        String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        String resource = "native/" + platform + "/keyless-reader";
        String advice = "build the jar on this platform with `make -C bindings/java package`";
        try (InputStream library = Native.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new UnsatisfiedLinkError(
                        "this keyless jar has no reader for " + platform + "; " + advice);
            }
            return unpackAndLoad(library);
        } catch (IOException | IllegalArgumentException cause) {
            String folder = System.getProperty("java.io.tmpdir");
            String fix = "set java.io.tmpdir to a folder where you may write and run programs";
            var error =
                    new UnsatisfiedLinkError(
                            "cannot load keyless's reader from %s; %s, or %s"
                                    .formatted(folder, fix, advice));
            error.initCause(cause);
            throw error;
        }
    }

    /**
     * Only this user can enter the new folder, so nobody else can swap the file before it loads.
     */
    private static SymbolLookup unpackAndLoad(InputStream library) throws IOException {
        Path folder = Files.createTempDirectory("keyless");
        Path file = folder.resolve(System.mapLibraryName("keyless-reader"));
        try {
            Files.copy(library, file);
            return SymbolLookup.libraryLookup(file, Arena.global());
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }
}
