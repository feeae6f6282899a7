package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

func encodingFunctions() []*Function {
	const ofData = "s STRING -> STRING | b BYTES -> STRING"
	digest := func(name string, algorithm func() hash.Hash, title, want string) *Function {
		return &Function{
			Name: name, Signature: ofData, bind: hashing(algorithm), Doc: "The " + title + " hash, in hexadecimal.",
			Example: "LEFT(" + strings.ToUpper(name) + "('abc'), 8)", Want: want,
		}
	}
	return []*Function{{
		Name: "to_base64", Aliases: []string{"base64"}, Signature: ofData,
		Doc:     "Encodes in Base64.",
		Example: "TO_BASE64('hi')", Want: "aGk=",
		bind: buildString1(func(dst []byte, s string) ([]byte, error) {
			return base64.StdEncoding.AppendEncode(dst, column.AsBytes(s)), nil
		}),
	}, {
		Name: "from_base64", Signature: "s STRING -> STRING", bind: buildString1(fromBase64),
		Doc:     "Decodes Base64, with or without its padding.",
		Example: "FROM_BASE64('aGk=')", Want: "hi",
	}, {
		Name: "hex", Aliases: []string{"to_hex"}, Signature: "n INT -> STRING | " + ofData,
		Doc:     "A number or some bytes in hexadecimal.",
		Example: "HEX(255)", Want: "FF",
		bind: byOverload{
			buildString1(func(dst []byte, n int64) ([]byte, error) { return fmt.Appendf(dst, "%X", uint64(n)), nil }),
			buildString1(bytesToHex), buildString1(bytesToHex),
		},
	}, {
		Name: "unhex", Signature: "s STRING -> BYTES", bind: buildString1(unhex),
		Doc:     "Decodes hexadecimal digits to bytes, or gives NULL if they are invalid.",
		Example: "DECODE(UNHEX('6869'), 'UTF-8')", Want: "hi",
	}, {
		Name: "bin", Signature: "n INT -> STRING",
		Doc:     "A number in binary.",
		Example: "BIN(12)", Want: "1100",
		bind: buildString1(func(dst []byte, n int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(n), 2), nil }),
	}, {
		Name: "encode", Signature: "s STRING, charset STRING -> BYTES", bind: byCharset(charset.encode),
		Doc:     "Encodes in US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE or UTF-16. A character that the set lacks becomes `?`.",
		Example: "HEX(ENCODE('é', 'UTF-16BE'))", Want: "00E9",
	}, {
		Name: "decode", Signature: "b BYTES, charset STRING -> STRING", bind: byCharset(charset.decode),
		Doc:     "The reverse of ENCODE.",
		Example: "DECODE(x'E9', 'ISO-8859-1')", Want: "é",
	},
		digest("md5", md5.New, "MD5", "90015098"),
		digest("sha1", sha1.New, "SHA-1", "a9993e36"),
		digest("sha224", sha256.New224, "SHA-224", "23097d22"),
		digest("sha256", sha256.New, "SHA-256", "ba7816bf"),
		digest("sha384", sha512.New384, "SHA-384", "cb00753f"),
		digest("sha512", sha512.New, "SHA-512", "ddaf35a1"),
		{
			Name: "sha2", Signature: "s STRING, bits INT -> STRING | b BYTES, bits INT -> STRING", bind: bindFunc(bindSHA2),
			Doc:     "The SHA-2 hash of 224, 256, 384 or 512 bits, in hexadecimal.",
			Example: "LEFT(SHA2('abc', 256), 8)", Want: "ba7816bf",
		}, {
			Name: "uuid", Aliases: []string{"gen_random_uuid", "uuidv4"}, Signature: "-> STRING", bind: volatile(expr.PerRow, randomUUID),
			Doc:     "A random UUID. It is an identifier, not a secret: a batch that is repeated after a crash gets the same values.",
			Example: "CHAR_LENGTH(UUID())", Want: "36",
		}}
}

func fromBase64(dst []byte, s string) ([]byte, error) {
	dst, err := base64.RawStdEncoding.AppendDecode(dst, column.AsBytes(strings.TrimRight(s, "=")))
	if err != nil {
		return nil, fmt.Errorf("%s is not Base64; if it is the URL-safe kind, TRANSLATE(s, '-_', '+/') first", text.Quote(s))
	}
	return dst, nil
}

func bytesToHex(dst []byte, s string) ([]byte, error) { return fmt.Appendf(dst, "%X", s), nil }

func unhex(dst []byte, s string) ([]byte, error) {
	if len(s)%2 == 1 { // Flink gives a zero byte for the odd digit
		dst, s = append(dst, 0), s[1:]
	}
	dst, err := hex.AppendDecode(dst, column.AsBytes(s))
	return orNull(dst, err == nil)
}

func hashing(algorithm func() hash.Hash) perWorker {
	return func() kernel {
		h := algorithm()
		var sum []byte
		return buildString1(func(dst []byte, s string) ([]byte, error) {
			h.Reset()
			h.Write(column.AsBytes(s))
			sum = h.Sum(sum[:0])
			return hex.AppendEncode(dst, sum), nil
		})
	}
}

func bindSHA2(c *call) *expr.Expr {
	bits := constant[int64](c, 1, "length")
	if bits != 224 && bits != 256 && bits != 384 && bits != 512 {
		return c.fail("SHA2 has no length of %d bits; use 224, 256, 384 or 512", bits)
	}
	return c.call(fmt.Sprint("sha", bits), c.args[0])
}

// randomBytes reads from the batch's random generator, so that a replay gives the same UUIDs.
type randomBytes struct{ *expr.Context }

func (r randomBytes) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r.Rand.Uint32())
	}
	return len(p), nil
}

func randomUUID(c *expr.Context, _ []*column.Vector, rows []int32, out *column.Vector) {
	for _, row := range rows {
		id, _ := uuid.NewRandomFromReader(randomBytes{c})
		out.Strings[row] = id.String()
	}
}
