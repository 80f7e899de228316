/* The arguments of the stock tools that search documents. src/crew/ makes the tools themselves. */
#ifndef TOOL_STOCK_SEARCH_H
#define TOOL_STOCK_SEARCH_H

#include "tool/stock/stock.h"

typedef struct {
	StrList paths, pages, texts;
	bool is_open;             /* Each call names what to search. */
	int64_t limit, threshold; /* The latter is in thousandths. */
	const Json *embedder;     /* Or NULL. */
} SearchSettings;

MUST_CHECK const Fault *stock_search_read(Arena *a, const StockTool *stock, SearchSettings *out);
MUST_CHECK const Fault *stock_search_check(Arena *a, const StockTool *stock);

#endif
