/* The text behind st.help, which .make/help.awk takes from the manual. Each list ends with {0}. */
#ifndef ST_BIND_API_SYSTEM_HELP_H
#define ST_BIND_API_SYSTEM_HELP_H

/* A section of docs/reference.md. */
typedef struct {
  const char *title;
  const char *contents; /* the names in it, as lines of text */
  const char *notes;    /* its prose, and the page that explains it */
} st_help_topic;

/* A row of one of that page's tables. */
typedef struct {
  const char *names; /* such as " st.sum st.prod ", with a space on either side of each */
  const char *text;
  int topic;
} st_help_entry;

/* A name from another library, in docs/numpy.md. */
typedef struct {
  const char *name;
  const char *advice;
  const char *counterpart; /* the name whose entry to show, or "" */
} st_help_foreign_name;

extern const st_help_topic st_help_topics[];
extern const st_help_entry st_help_entries[];
extern const st_help_foreign_name st_help_foreign_names[];

#endif
