/* Reading DER, the encoding of certificates and keys. An element is a tag, a length and content. */
#ifndef NET_DER_H
#define NET_DER_H

#include "base/str.h"

enum {
	DER_NONE = 0,
	DER_BOOLEAN = 0x01,
	DER_INTEGER = 0x02,
	DER_BIT_STRING = 0x03,
	DER_OCTET_STRING = 0x04,
	DER_OID = 0x06,
	DER_UTC_TIME = 0x17,
	DER_SEQUENCE = 0x30,
	DER_FIELD = 0xA0, /* Plus its number. */
};

typedef struct {
	int tag;
	Str content;
} DerElement;

/* Takes the first element. At the end or at damage: false, DER_NONE, and nothing is taken. */
bool der_next(Str *der, DerElement *element);
int der_peek_tag(Str der); /* DER_NONE at the end. */

/* These act only if the first element has the right tag. If not, they give empty text. */
Str der_take(Str *der, int tag);       /* Its content. */
Str der_take_whole(Str *der, int tag); /* With its tag and length. */
Str der_take_unsigned(Str *der);       /* An INTEGER, without the zero that keeps it positive. */
Str der_inside(Str der, int tag);      /* Its content, taking nothing. */

#endif
