/* A CA file is read as a stream, and only the certificates that the chain mentions are kept. */
#include "net/tls/trust.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "net/tls/pem.h"
#include "net/tls/roots.h"

#define BUFFER_SIZE (16 * KIB)
#define PIPE_LIMIT SECONDS(5)

static const char *const ca_file_variables[] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE" };

static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt", /* Debian, Alpine, Arch */
	"/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat */
	"/etc/ssl/ca-bundle.pem",             /* SUSE */
	"/etc/ssl/cert.pem",                  /* The BSDs */
};

typedef struct {
	Stream out;
	int fd;
	char *buffer;
} FileStream;

static const Fault *fill(Arena *a, Stream *self)
{
	FileStream *file = (FileStream *)self;
	ssize_t got = read(file->fd, file->buffer, BUFFER_SIZE);
	if (got < 0)
		return fault_errno(a, FAULT_CONFIG, "cannot read it");
	self->unread = (Str){ file->buffer, (size_t)got };
	return NULL;
}

/* As an issuer; or as the server's own subject, since that certificate may itself be trusted. */
static bool is_mentioned(const Certificates *chain, Str name)
{
	if (chain->n && str_eq(chain->at[0].subject, name))
		return true;
	for (size_t i = 0; i < chain->n; i++)
		if (str_eq(chain->at[i].issuer, name))
			return true;
	return false;
}

static const Fault *search_stream(Arena *a, Stream *in, const Certificates *chain,
                                  Certificates *anchors)
{
	bool any = false;
	Buf der = buf_new(a);
	for (;;) {
		TRY(pem_next(a, in, &der));
		if (!der.n)
			break;
		Certificate c;
		if (!certificate_parse(buf_str(&der), &c))
			continue;
		any = true;
		if (!is_mentioned(chain, c.subject))
			continue;
		/* Again, from a copy: the next certificate will overwrite the buffer. */
		if (certificate_parse(str_copy(a, c.der), &c))
			PUSH(a, anchors, c);
	}
	if (!any)
		return fault(a, FAULT_CONFIG, "it holds no PEM or DER certificate");
	return NULL;
}

/* A pipe, as from `--ca-file <(command)`, gives its bytes only once, so they are kept. */
static const Fault *read_once(Arena *a, int fd, Deadline deadline, Str *bytes)
{
	static Arena kept;
	static Str text;
	deadline = deadline_in(PIPE_LIMIT, deadline);
	if (!text.n)
		TRY(fault_keep(a,
		               file_read_fd(&kept, fd, S("it"), TRUST_MAX_FILE, deadline, &text)));
	*bytes = text;
	return NULL;
}

static const Fault *search_open_file(Arena *a, int fd, Deadline deadline, const Certificates *chain,
                                     Certificates *anchors)
{
	FileStream file = { .fd = fd };
	struct stat info;
	if (fstat(fd, &info) != 0 || S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode)) {
		TRY(read_once(a, fd, deadline, &file.out.unread));
	} else if (info.st_size > (off_t)TRUST_MAX_FILE) {
		return fault_limit(a, S("it"), TRUST_MAX_FILE);
	} else {
		file.out.fill = fill;
		file.buffer = arena_bytes(a, BUFFER_SIZE);
	}
	return search_stream(a, &file.out, chain, anchors);
}

static const Fault *search_file(Arena *a, Str path, Deadline deadline, const Certificates *chain,
                                Certificates *anchors)
{
	int fd = open(path_z(a, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return fault_resource(a, FAULT_CONFIG, "cannot read it");
	const Fault *f = search_open_file(a, fd, deadline, chain, anchors);
	close(fd);
	return f;
}

/* Takes a big-endian number of so many bytes. */
static uint32_t take_number(Str *table, size_t size)
{
	Str bytes = str_take(table, size);
	uint32_t number = 0;
	for (size_t i = 0; i < bytes.n; i++)
		number = number << 8 | (uint8_t)bytes.p[i];
	return number;
}

void trust_find_built_in(Arena *a, Str name, Certificates *anchors)
{
	uint32_t wanted = roots_name_hash(0, (const uint8_t *)name.p, name.n);
	Str table = { (const char *)roots_table, roots_size };
	while (table.n) {
		Certificate root = { .subject = name, .is_ca = true };
		uint32_t hash = take_number(&table, 4);
		root.curve = (int)take_number(&table, 1);
		root.exponent = str_take(&table, 3);
		size_t key_length = take_number(&table, 2);
		root.key = str_take(&table, key_length);
		if (hash == wanted)
			PUSH(a, anchors, root);
	}
}

const Fault *trust_find(Arena *a, Str ca_file, Deadline deadline, const Certificates *chain,
                        Certificates *anchors, Str *source)
{
	const char *named_by = "the CA file";
	for (size_t i = 0; i < COUNT(ca_file_variables) && !ca_file.n; i++) {
		named_by = ca_file_variables[i];
		ca_file = env_get(named_by);
	}
	if (ca_file.n) {
		*source = ca_file;
		const Fault *f = search_file(a, ca_file, deadline, chain, anchors);
		return fault_in(a, f, "%s %.*s", named_by, FMT(ca_file));
	}
	for (size_t i = 0; i < COUNT(system_bundles); i++) {
		*source = str_c(system_bundles[i]);
		const Fault *f = search_file(a, *source, deadline, chain, anchors);
		if (!f)
			return NULL;
		/* The bundle may well be there, and whom we trust must not depend on the load. */
		if (fault_is(f, FAULT_SHORTAGE))
			return fault_in(a, f, "%s", system_bundles[i]);
	}
	*source = S("the built-in roots");
	for (size_t i = 0; i < chain->n; i++)
		trust_find_built_in(a, chain->at[i].issuer, anchors);
	return NULL;
}
