// SPDX-License-Identifier: GPL-2.0
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "top/screen.h"
#include "util/fail.h"
#include "util/interrupt.h"

#define ESCAPE		27
#define ESCAPE_WAIT_MS	50
/* A signal that comes just before getch() waits is noticed this late at most. */
#define WAIT_MAX_MS	500

/* While the screen is up, messages wait here: they would vanish with it. */
static FILE *real_stderr;
static char *messages;
static size_t messages_size;

void screen_close(void)
{
	if (!real_stderr)
		return;
	endwin();
	fclose(stderr);
	stderr = real_stderr;
	real_stderr = NULL;
	fputs(messages, stderr);
	free(messages);
}

void screen_open(void)
{
	FILE *held;

	if (!newterm(NULL, stdout, stdin))
		die("cannot drive a terminal of type '%s'; set TERM", getenv("TERM") ?: "");
	held = must(open_memstream(&messages, &messages_size));
	real_stderr = stderr;
	stderr = held;
	atexit(screen_close);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_WAIT_MS);
	curs_set(0);
}

int screen_columns(void)
{
	return COLS;
}

static const char *next_line(const char *text)
{
	const char *end = strchrnul(text, '\n');

	return end + !!*end;
}

static long count_lines(const char *text)
{
	long n = 0;

	for (; *text; text = next_line(text))
		n++;
	return n;
}

/* Cut at the edge, where curses would wrap. */
static void draw_line(int y, const char *text, attr_t look)
{
	const char *end = strchrnul(text, '\n');
	int x = 0;

	move(y, 0);
	while (text < end) {
		wchar_t character = L'?';
		int size = mbtowc(&character, text, end - text);

		x += MAX(wcwidth(character), 0);
		if (x > COLS)
			break;
		addnwstr(&character, 1);
		text += MAX(size, 1);
	}
	mvchgat(y, 0, -1, look, 0, NULL);
}

static int draw_lines(int y, int end, const char *text)
{
	for (; *text && y < end; text = next_line(text))
		draw_line(y++, text, A_NORMAL);
	return y;
}

static void draw_body(int y, int end, const struct page *page, struct cursor *cursor)
{
	const char *text = page->body;
	long n, room;

	if (page->table && y < end) {
		draw_line(y++, text, A_BOLD);
		text = next_line(text);
	}
	n = count_lines(text);
	room = MAX(end - y, 1);
	cursor->line = MAX(MIN(cursor->line, page->table ? n - 1 : n - room), 0);
	if (page->table)
		cursor->first = MAX(MIN(MIN(cursor->first, n - room), cursor->line),
				    MAX(cursor->line - room + 1, 0));
	else
		cursor->first = cursor->line;

	for (long i = 0; *text && y < end; i++, text = next_line(text))
		if (i >= cursor->first)
			draw_line(y++, text, page->table && i == cursor->line ? A_REVERSE : A_NORMAL);
}

void screen_draw(const struct page *page, struct cursor *cursor)
{
	int bottom = LINES - 1, y, foot, body;

	erase();
	draw_line(0, page->head, A_REVERSE);
	y = draw_lines(1, bottom, next_line(page->head));

	/* The foot takes what it needs, up to half the room or all that the body leaves. */
	foot = MIN(count_lines(page->foot),
		   MAX((bottom - y) / 2, bottom - y - count_lines(page->body)));
	body = bottom - MAX(foot, 0);
	draw_body(y, body, page, cursor);
	draw_lines(body, bottom, page->foot);
	draw_line(bottom, page->keys, A_REVERSE);
	refresh();
}

static int translate(int key)
{
	switch (key) {
	case KEY_RESIZE:
		return PRESS_RESIZE;
	case KEY_UP:
	case 'k':
		return PRESS_UP;
	case KEY_DOWN:
	case 'j':
		return PRESS_DOWN;
	case KEY_PPAGE:
		return PRESS_PAGE_UP;
	case KEY_NPAGE:
		return PRESS_PAGE_DOWN;
	case KEY_HOME:
		return PRESS_HOME;
	case KEY_END:
		return PRESS_END;
	case KEY_ENTER:
	case KEY_RIGHT:
	case '\n':
		return PRESS_OPEN;
	case KEY_BACKSPACE:
	case KEY_LEFT:
	case ESCAPE:
		return PRESS_BACK;
	default:
		return key > 0 && key <= CHAR_MAX ? key : PRESS_NONE;
	}
}

int screen_key(uint64_t deadline_ns)
{
	uint64_t now = now_ns();
	int key;

	timeout(deadline_ns > now ? MIN((deadline_ns - now) / NS_PER_MS + 1, WAIT_MAX_MS) : 0);
	key = getch();
	/* A terminal that hung up reads as an endless end of file, and SIGHUP may not reach us. */
	if (key == ERR && !isatty(STDIN_FILENO))
		return 'q';
	return translate(key);
}

void screen_move(int key, struct cursor *cursor)
{
	if (key == PRESS_UP || key == PRESS_DOWN)
		cursor->line += key == PRESS_UP ? -1 : 1;
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		cursor->line += (key == PRESS_PAGE_UP ? -LINES : LINES) / 2;
	else if (key == PRESS_HOME || key == PRESS_END)
		cursor->line = key == PRESS_HOME ? 0 : INT_MAX;
}
