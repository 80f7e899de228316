/* Joining and splitting paths. */
#include "base/path.h"

#include <limits.h>
#include <unistd.h>

const char *path_z(Arena *a, Str path)
{
	return str_has_nul(path) ? "" : str_z(a, path);
}

Str path_join(Arena *a, Str folder, Str name)
{
	if (str_starts(name, "/") || !folder.n || str_is(folder, "."))
		return name;
	Buf path = buf_new(a);
	buf_add(&path, folder);
	if (!str_ends(folder, "/"))
		buf_byte(&path, '/');
	buf_add(&path, name);
	return buf_str(&path);
}

static Str without_final_slashes(Str path)
{
	while (path.n > 1 && path.p[path.n - 1] == '/')
		path.n--;
	return path;
}

Str path_folder(Str path)
{
	path = without_final_slashes(path);
	path.n -= path_name(path).n;
	return str_or(without_final_slashes(path), S("."));
}

Str path_name(Str path)
{
	path = without_final_slashes(path);
	size_t start = path.n;
	while (start && path.p[start - 1] != '/')
		start--;
	return str_skip(path, start);
}

Str path_absolute(Arena *a, Str path)
{
	char here[PATH_MAX];
	if (str_starts(path, "/") || !getcwd(here, sizeof here))
		return path;
	while (str_eat(&path, "./"))
		str_take_while(&path, "/");
	Str folder = str_copy(a, str_c(here));
	if (!path.n || str_is(path, "."))
		return folder;
	return path_join(a, folder, path);
}
