#include "net/tls/trust.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "net/tls/pem.h"
#include "net/tls/roots.h"

#define BUFFER_SIZE (16 * KIB)

static const char bundles[] = "/etc/ssl/certs/ca-certificates.crt " /* Debian, Alpine, Arch */
			      "/etc/pki/tls/certs/ca-bundle.crt "   /* Red Hat */
			      "/etc/ssl/ca-bundle.pem "             /* SUSE */
			      "/etc/ssl/cert.pem";                  /* The BSDs */

typedef struct {
	Stream out;
	int fd;
	char *buffer;
} FileStream;

static const Fault *fill(Arena *a, Stream *self)
{
	FileStream *file = (FileStream *)self;
	ssize_t got = read(file->fd, file->buffer, BUFFER_SIZE);
	self->unread = (Str){ file->buffer, (size_t)MAX(got, 0) };
	return got < 0 ? fault_errno(a, FAULT_CONFIG, "cannot read it") : NULL;
}

static bool is_mentioned(const Certificates *chain, Str name)
{
	for (size_t i = 0; i < chain->n; i++)
		if (str_eq(chain->at[i].issuer, name) || (!i && str_eq(chain->at[i].subject, name)))
			return true;
	return false;
}

static const Fault *search_stream(Arena *a, Stream *in, const Certificates *chain,
                                  Certificates *anchors)
{
	bool any = false;
	for (Buf der = { .a = a };;) {
		Certificate c;
		TRY(pem_next(a, in, &der));
		if (!der.n)
			return any ? NULL
			           : fault(a, FAULT_CONFIG, "it holds no PEM or DER certificate");
		if (!certificate_parse(buf_str(&der), &c))
			continue;
		any = true;
		if (is_mentioned(chain, c.subject) && certificate_parse(str_copy(a, c.der), &c))
			PUSH(a, anchors, c);
	}
}

/* A pipe, as from `--ca-file <(command)`, gives its bytes only once, so they are kept. */
static const Fault *read_once(Arena *a, int fd, Deadline deadline, Str *bytes)
{
	static Arena kept;
	static Str text;
	deadline = deadline_in(SECONDS(5), deadline);
	if (!text.n)
		TRY(fault_keep(a,
		               file_read_fd(&kept, fd, S("it"), TRUST_MAX_FILE, deadline, &text)));
	*bytes = text;
	return NULL;
}

static const Fault *search_file(Arena *a, Str path, Deadline deadline, const Certificates *chain,
                                Certificates *anchors)
{
	FileStream file = { .fd = open(path_z(a, path),
		                       O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) };
	struct stat info;
	if (file.fd < 0)
		return fault_errno(a, FAULT_CONFIG, "cannot read it");
	const Fault *f = NULL;
	if (fstat(file.fd, &info) || S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode)) {
		f = read_once(a, file.fd, deadline, &file.out.unread);
	} else if (info.st_size > (off_t)TRUST_MAX_FILE) {
		f = fault_limit(a, S("it"), TRUST_MAX_FILE);
	} else {
		file.out.fill = fill;
		file.buffer = arena_bytes(a, BUFFER_SIZE);
	}
	f = f ? f : search_stream(a, &file.out, chain, anchors);
	close(file.fd);
	return f;
}

void trust_find_built_in(Arena *a, Str name, Certificates *anchors)
{
	uint32_t hash = roots_name_hash(0, (const uint8_t *)name.p, name.n);
	for (const uint8_t *p = roots_table; p < roots_table + roots_size;) {
		Str key = { (const char *)p + ROOTS_HEADER, p[8] * 256u + p[9] };
		if (((uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | p[2] * 256u | p[3]) == hash)
			PUSH(a, anchors,
			     (Certificate){ .subject = name,
			                    .curve = p[4],
			                    .key = key,
			                    .exponent = { (const char *)p + 5, 3 },
			                    .is_ca = true });
		p += ROOTS_HEADER + key.n;
	}
}

const Fault *trust_find(Arena *a, Str ca_file, Deadline deadline, const Certificates *chain,
                        Certificates *anchors, Str *source)
{
	static const char variables[][20] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE" };
	const char *from = "the CA file";
	for (size_t i = 0; i < COUNT(variables) && !ca_file.n; i++)
		ca_file = env_get(from = variables[i]);
	*source = ca_file;
	if (ca_file.n)
		return fault_in(a, search_file(a, ca_file, deadline, chain, anchors), "%s %.*s",
		                from, FMT(ca_file));
	for (Str rest = str_c(bundles); str_next(&rest, ' ', source);)
		if (!search_file(a, *source, deadline, chain, anchors))
			return NULL;
	*source = S("the built-in roots");
	for (size_t i = 0; i < chain->n; i++)
		trust_find_built_in(a, chain->at[i].issuer, anchors);
	return NULL;
}
