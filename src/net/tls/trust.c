/* A CA file is read as a stream, and only the certificates that the chain mentions are kept. */
#include "net/tls/trust.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/wait.h"
#include "net/tls/pem.h"
#include "net/tls/roots.h"
#include "net/tls/wire.h"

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
typedef struct Pipe {
	dev_t device;
	ino_t inode;
	bool being_read; /* By one job. A second would get some of the bytes. */
	Str text;
	struct Pipe *next;
} Pipe;

static Pipe *find_pipe(Arena *kept, const struct stat *info)
{
	static Pipe *known;
	for (Pipe *pipe = known; pipe; pipe = pipe->next)
		if (pipe->device == info->st_dev && pipe->inode == info->st_ino)
			return pipe;
	Pipe *pipe = NEW(kept, Pipe, 1);
	*pipe = (Pipe){ .device = info->st_dev, .inode = info->st_ino, .next = known };
	known = pipe;
	return pipe;
}

static const Fault *read_once(Arena *a, int fd, const struct stat *info, Deadline deadline,
                              Str *bytes)
{
	static Arena kept;
	Pipe *pipe = find_pipe(&kept, info);
	deadline = deadline_in(PIPE_LIMIT, deadline);
	TRY(wait_lock(a, &pipe->being_read, deadline));
	const Fault *f = NULL;
	if (!pipe->text.n)
		f = file_read_fd(&kept, fd, S("it"), TRUST_MAX_FILE, deadline, &pipe->text);
	pipe->being_read = false;
	*bytes = pipe->text;
	return fault_keep(a, f);
}

static const Fault *search_open_file(Arena *a, int fd, Deadline deadline, const Certificates *chain,
                                     Certificates *anchors)
{
	FileStream file = { .fd = fd };
	struct stat info;
	if (fstat(fd, &info) != 0)
		return fault_errno(a, FAULT_CONFIG, "cannot read it");
	if (S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode)) {
		TRY(read_once(a, fd, &info, deadline, &file.out.unread));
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

void trust_find_built_in(Arena *a, Str name, Certificates *anchors)
{
	uint32_t wanted = roots_name_hash(0, (const uint8_t *)name.p, name.n);
	Wire table = wire_of((Str){ (const char *)roots_table, roots_size });
	while (table.rest.n) {
		Certificate root = { .subject = name, .is_ca = true };
		uint32_t hash = wire_number(&table, 4);
		root.curve = (int)wire_number(&table, 1);
		root.exponent = wire_bytes(&table, 3);
		root.key = wire_vector(&table, 2);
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
