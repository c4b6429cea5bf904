package keyless;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Conversions that refuse malformed text, where String's own would replace a character. */
final class Utf8 {
    private static final char REPLACEMENT = 0xfffd;

    private Utf8() {}

    static byte[] encode(String key) {
        if (hasSurrogate(key) && !UTF_8.newEncoder().canEncode(key)) {
            throw loneSurrogate();
        }
        return key.getBytes(UTF_8);
    }

    private static boolean hasSurrogate(String key) {
        for (int i = 0; i < key.length(); i++) {
            if (Character.isSurrogate(key.charAt(i))) {
                return true;
            }
        }
        return false;
    }

    static IllegalArgumentException loneSurrogate() {
        return new IllegalArgumentException("a key has a lone surrogate, which UTF-8 cannot hold");
    }

    static String decode(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (text.indexOf(REPLACEMENT) < 0) {
            return text;
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException cause) {
            throw new UncheckedIOException(
                    "the table holds text that is not UTF-8, so it may be damaged", cause);
        }
    }
}
