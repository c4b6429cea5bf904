// The two types of keys and values that JavaScript lacks.

export const MOST_DECIMAL_DIGITS = 38;
export const DECIMAL_LIMIT = 10n ** BigInt(MOST_DECIMAL_DIGITS);

/** An exact decimal number of up to 38 digits. */
export class Decimal {
    /** The number times 10 to the power of `scale`. */
    readonly units: bigint;
    /** The digits after the point. */
    readonly scale: number;

    /** Takes text such as "-12.50", or units and a scale such as -1250n and 2. */
    constructor(text: string);
    constructor(units: bigint, scale: number);
    constructor(number: string | bigint, scale?: number) {
        if (typeof number === "string" && scale === undefined) {
            if (!/^[+-]?(\d+|\d*\.\d+)$/.test(number)) throw new SyntaxError('a decimal must be written like "-12.50"');
            const [whole, fraction = ""] = number.split(".");
            this.units = BigInt(whole + fraction);
            this.scale = fraction.length;
        } else if (typeof number === "bigint" && scale !== undefined) {
            this.units = number;
            this.scale = scale;
        } else {
            throw new TypeError("a Decimal takes a string, or a bigint and a scale");
        }
        if (!Number.isInteger(this.scale) || this.scale < 0 || this.scale > MOST_DECIMAL_DIGITS)
            throw new RangeError(`a decimal has 0 to ${MOST_DECIMAL_DIGITS} digits after the point, not ${this.scale}`);
        Object.freeze(this);
    }

    toString(): string {
        const sign = this.units < 0n ? "-" : "";
        const digits = String(sign ? -this.units : this.units).padStart(this.scale + 1, "0");
        const point = digits.length - this.scale;
        return sign + digits.slice(0, point) + (this.scale ? "." : "") + digits.slice(point);
    }

    toJSON(): string {
        return this.toString();
    }
}

/** A UUID. It is a class so that it cannot be taken for a key of text. */
export class Uuid {
    /** In lower case, with dashes. */
    readonly text: string;

    /** Takes 32 hex digits in either case, with all four dashes or none. */
    constructor(text: string) {
        const groups = /^([\da-f]{8})(-?)([\da-f]{4})\2([\da-f]{4})\2([\da-f]{4})\2([\da-f]{12})$/i.exec(text);
        if (!groups) throw new SyntaxError("a UUID must have 32 hex digits, with all four dashes or none");
        this.text = [groups[1], ...groups.slice(3)].join("-").toLowerCase();
        Object.freeze(this);
    }

    toBytes(): Uint8Array {
        return Uint8Array.fromHex(this.text.replaceAll("-", ""));
    }

    toString(): string {
        return this.text;
    }

    toJSON(): string {
        return this.text;
    }
}
