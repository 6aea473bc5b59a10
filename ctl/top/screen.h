/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, through ncurses.  It draws text and knows nothing of what the text says. */
#ifndef CTL_TOP_SCREEN_H
#define CTL_TOP_SCREEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Keys, besides characters. */
enum press {
	PRESS_NONE = -1,	/* the deadline, or a signal */
	PRESS_RESIZE = 0x100,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_OPEN,
	PRESS_BACK,
};

/* Each part is whole lines of printable text. */
struct page {
	char *head;		/* its first line is the title bar */
	char *body;		/* scrolls */
	char *foot;		/* gets the lines that the body can spare */
	const char *keys;
	bool table;		/* the body is a line of titles, then rows to choose from */
};

struct cursor {
	long line;		/* the chosen row of a table, or else the first line shown */
	long first;
};

/* The terminal is put back at exit, before any message is printed. */
void screen_open(void);
void screen_close(void);
int screen_columns(void);
/* Keeps the cursor inside the body. */
void screen_draw(const struct page *page, struct cursor *cursor);
int screen_key(uint64_t deadline_ns);
void screen_move(int key, struct cursor *cursor);

#endif /* CTL_TOP_SCREEN_H */
