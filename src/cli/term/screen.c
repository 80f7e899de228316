#include "cli/term/screen.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/env.h"
#include "base/output.h"
#include "base/wait.h"

static struct termios usual;
static bool is_raw;

ScreenSize screen_size(int fd)
{
	struct winsize size;
	if (ioctl(fd, TIOCGWINSZ, &size) || size.ws_col < 12 || size.ws_row < 2)
		return (ScreenSize){ 80, 24 };
	return (ScreenSize){ size.ws_col, size.ws_row };
}

size_t screen_output_width(size_t if_piped)
{
	return isatty(STDOUT_FILENO) ? screen_size(STDOUT_FILENO).columns : if_piped;
}

bool screen_is_smart(int fd)
{
	return isatty(fd) && !str_is(env_get("TERM"), "dumb");
}

Str screen_tint(Arena *a, int fd, Tint tint, Str text)
{
	bool tinted = screen_is_smart(fd) && !env_get("NO_COLOR").n;
	return tinted ? str_fmt(a, "\033[%dm%.*s\033[m", tint, FMT(text)) : text;
}

const Fault *screen_read(Arena *a, int fd, char *bytes, size_t *count, Deadline deadline)
{
	size_t room = *count;
	ssize_t got;
	*count = 0;
	(void)!output_flush(a, standard_error, deadline); /* Whatever prompted this. */
	do
		TRY(wait_fd(a, fd, POLLIN, deadline));
	while ((got = read(fd, bytes, room)) < 0 && (errno == EINTR || errno == EAGAIN));
	*count = (size_t)MAX(got, 0);
	return NULL;
}

void screen_write(const char *ours)
{
	output_add(standard_error, str_c(ours));
}

void screen_enter_raw(void)
{
	if (tcgetattr(STDIN_FILENO, &usual))
		return;
	struct termios raw = usual;
	raw.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR);
	raw.c_lflag &= ~(tcflag_t)(ECHO | ICANON | IEXTEN | ISIG);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	is_raw = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	screen_write("\033[?2004h");
}

void screen_restore(void)
{
	if (!is_raw)
		return;
	is_raw = false;
	tcsetattr(STDIN_FILENO, TCSANOW, &usual);
	screen_write("\033[?2004l");
}
