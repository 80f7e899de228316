/*
 * floor PORT: the least that any engine must do. It makes one POST on loopback, replaces the file
 * s.json in the working folder durably, and prints the response.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char request[] = "POST /say/200/chat/completions HTTP/1.1\r\nHost: localhost\r\n"
			      "Content-Length: 2\r\n\r\n{}";

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	char response[2048];
	struct sockaddr_in route = { AF_INET,
		                     htons((uint16_t)strtol(argv[1], NULL, 10)),
		                     { htonl(INADDR_LOOPBACK) } };
	int line = socket(AF_INET, SOCK_STREAM, 0);
	if (line < 0 || connect(line, (struct sockaddr *)&route, sizeof route) ||
	    write(line, request, sizeof request - 1) < 0)
		return 1;
	ssize_t size = read(line, response, sizeof response);
	int draft = open("draft", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	int folder = open(".", O_RDONLY);
	return size <= 0 || write(draft, response, (size_t)size) != size || fsync(draft) ||
	       rename("draft", "s.json") || fsync(folder) ||
	       write(STDOUT_FILENO, response, (size_t)size) != size;
}
