"""The shapes of line that tools print around a failure.

Patterns are applied to one line at a time, after `cause_bounds` has limited the number of lines
and their length.
"""

from provalume.text.patterns import verbose

# What git, Valgrind and boxed reports put before a line. `prefixes` takes off what others do.
RELAY = verbose(r"^(?: remote: | ==\d+== | [│╷╵] )(?:\ |$)")
# Tools that label every line of a report, whatever the line says.
BANNER = verbose(r"^(?: npm\ (?:error|ERR!) | \[ERROR\] | gyp\ ERR! )(?:\ |$)")

TIMESTAMPED = verbose(r"""
    \W{0,2}(?:time\W{1,3})?
    (?: \d{4}[-/]\d\d[-/]\d\d | \d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d
    | [IWEF]\d{4}\ \d\d:)
""")
LOG_LEVEL = verbose(r"""
    (?: ^ | [\s\[] ) (TRACE|DEBUG|INFO|NOTICE|LOG|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL|PANIC)\b
    | \b(?:level|severity)"?[=:]\ ?"?(\w+)
    | \[(trace|debug|info|notice|warn|error|crit|emerg)\]
""")
PASSED = verbose(r"""
    ^(?: [✓✔√] | ok\b | PASS(?:ED)?\b | X(?:FAIL|PASS)\b | SKIP(?:PED)?\b | ---\ (?:PASS|SKIP)
       | ===\ [A-Z]+\  | \[\ +(?:OK|RUN|PASSED)\ +\] | Passed\  | \#\ Subtest
       | \((?:pass|skip|todo)\)\  )
    | (?:\.\.\.|:)\ ?(?:ok|OK|ignored|skipped\b.{0,200}|expected\ failure|Passed|done|yes|no)$
    | \ (?:PASSED|SKIPPED|XFAIL)\b
""")
WARNING = verbose(r"""
    (?: ^\W{0,3} | [:)\]-]\ + | ^\d+:\d+\ + | ^npm\ | ^PHP\ | ^CMake\ )
    (?: (?i:warn(?:ing)?|deprecat(?:ed|ion))\b | (?i:notice)\b | \w*Warning: )
    | ^W:\  | :\ [CR]\d{4}:\  | :\d+:\ C:\  | \((?:info|style)\): | ^\d+:\d+\ +⚠
    | ^Use\ of\ uninitialized | \ is\ deprecated\b
""")
# A program saying that it carried on.
TOLERATED = verbose(r"""(?i)
    \b(?: retrying | will\ retry | continuing | ignoring | \(?ignored\)?$ | skipping | skipped$
        | falling\ back | using\ (?:the\ )?defaults? | non-?fatal | exception\ ignored )
""")
ADVICE = verbose(r"""(?i)
    ^\W{0,4}(?: (?:note|hint|help|tip|usage|suggestion)\b\W{0,2}: | see\ | for\ (?:more|further)\b
              | please\  | try\  | did\ you\ mean | perhaps\ | you\ (?:can|may|might)\ | run\ [`'"w]
              | to\ (?:see|fix|rerun|debug)[\ :] | re-?run\ | use\ ["'`-] | learn\ more
              | https?://\S+(?:$|\ --)
              | more\ (?:info|details) | if\ you\ | get\ more\ help | require\ stack | read\ more
              | docs:\ http
              | (?:info\ )?visit\ http | error:\ usage: | help\ \d\] | for\ lists\ of )
    | \d\)?:\ (?:note|help|info):
""")

FRAME = verbose(r"""
    at\ (?:async\ |new\ )?(?: \S+\ ?\( | \S+:\d | \S+\ \[as\ | \S+\ line\ \d | [/<] )
    | File\ "[^"]*",\ line\ \d | from\ \S+:\d+ | \#\d+\ +\S | \d+:\ +\S+$ | \.\.\.\ \d+\ \w
    | (?:\#\ |❯\ (?:\S+\ )?)?[^\s:]+:\d+(?::\d+|:in\ [`'][^']*'|:\ in\ .*|\ \+0x\w+|:)?$
    | (?:at|by)\ 0x\w+:\  | \[C\]:\ in\  | goroutine\ \d+\ \[ | \[signal\b
    | while\ executing$ | invoked\ from\ within$ | \((?:procedure|file)\ ".*line\ \d+\)$ | -\ /\S+$
    | (?i:stack\ ?(?:back)?trace(?:back)?):
""")
LIBRARY_FRAME = verbose(r"""
    node: | node_modules | site-packages | /gems/ | <anonymous>\)$ | /rustc/ | libc | sanitizer
    | \bat\ (?:java|jdk|sun|kotlin|scala|org\.junit|System)[./] | ^(?:runtime|testing|panic)[.(]
    | /src/(?:runtime|testing)/ | __interceptor | vg_replace
""")
# Quoted source, its gutter and the marks under it.
EXCERPT = verbose(
    r">?\ *\d*\ *[|│] | [\^~\s-]*[\^~][\^~\s-]*$ | \^-+\ error\ here | LINE\ \d+: | \d+:\ {2}"
)
MARKER_LABEL = verbose(r"\|[\s|_-]*+\^++[-^]*+\ +\S")
POINTER = verbose(r"(?:-->|┌─|╭─)\ ?\S | on\ \S+\ line\ \d+")

_PLACE = r"""(?:[A-Za-z]:)?[^\s:(]++
    (?: :\d+(?:[:.]\d+)?(?:-[\d.]+)? | \(\d+(?:,\d+)*\) | :\[\d+,\d+\] )"""
LOCATED = verbose(rf"(?=\S*[A-Za-z]){_PLACE}(?::|\ -)?\ +\S")
LOCATED_PRECISELY = verbose(r"\S+:\d+:\d+:?\  | \S+:\d+:?\ [A-Z]{1,4}\d{2,4}\b | \S+:\[\d+,\d+\]")
# An error with a position or a code, in the forms that compilers and linkers use.
DIAGNOSTIC = verbose(rf"""
    (?:[\w.-]+:\ ?)?{_PLACE}(?::|\ -)?\ +\[?(?i:(?:fatal\ |syntax\ |runtime\ )?error|failure$)\b
    | {_PLACE}:\ [EF](?:\d{{4}})?:\  | error(?:\[\w+\]|\ [A-Z]+\d+): | e:\ \S+:\d+
    | CMake\ Error\ at\  | \S+:\ ?(?:\(\S+\):\ )?(?:undefined\ reference|multiple\ definition)
""")
# Linters that name the file once and list its findings below.
LISTED = verbose(r"\d+:\d+\ +(?:error|warning|✖|⚠)\ | \^[-^]*\ SC\d+")
LISTED_FILE = verbose(r"(?:In\ \S+\ line\ \d+:|\S.*\.\w+)$")

_CLASS = r"(?:[\w$]++(?:\.|::|\\))*+(?:[A-Z][\w$]*)?(?:Error|Exception|Throwable|Failure)"
# The first line of a crash. Perl words `warn` and `die` alike, so only its last one counts.
EXCEPTION = verbose(rf"""
    (?:Uncaught\ |Unhandled\ exception\.\ |Caused\ by:\ |\[cause\]:\ |--->\ )?
        (?!Error\b|Failure\b){_CLASS}(?:\ \[\w+\])?(?::|$)
    | Exception\ in\ thread\ "| panic:\  | \S+:\d+:in\ .*\([A-Z][\w:]+\)$
    | (?:PHP\ )?Fatal\ error:\ +Uncaught | (?:==\d+==)?ERROR:\ \w+Sanitizer
    | fatal\ error:\ (?:all\ goroutines|concurrent)
    | (?!\#|.*\ is\ deprecated).*\S\ at\ \S+\ line\ \d+[.,]
""")
CAUSED_BY = verbose(r"Caused\ by:\ \S | \[cause\]: | --->\ ")
TRACEBACK = verbose(
    r"(?:\+\ Exception\ Group\ )?Traceback\ \(most\ recent | File\ \"[^\"]*\",\ line\ "
)
CHAINED = verbose(r"The\ above\ exception\ was | During\ handling\ of\ the\ above")
RAISED = verbose(r"[A-Za-z_][\w.<>]*(?::\ |:?$)")

# A message labelled as an error, or in the operating system's words for one.
ERROR = verbose(r"""
    (?: ^\W{0,3} | [:\]]\ + | ^[\w.-]+\ )
    (?i: (?:fatal\ |parse\ |syntax\ |runtime\ )?error|fatal|critical|panic|abort )
    (?: \ ?[\[(][^\])]{1,30}[\])] | \ [A-Z]*\d+ | \ (?:in|at|near|from|on)\ [^:]{1,80} )?\ ?[:!\]]
    | ^(?:E:|ERROR|FATAL|CONFLICT|ERR_\w+|error|[×✗✘✖❌])\  | ^!\ | \*\*\*\ \w
    | (?i: no\ such\ file | :\ (?:command\ )?not\ found | permission\ denied | no\ module\ named
         | connection\ refused | syntax\ error | unbound\ variable | assertion\ .{1,200}failed )
""")
# Words of complaint, except inside a path or an identifier.
TROUBLE = verbose(r"""(?i)
    (?<![\w/.-])
    (?: errors? | fail(?:s|ed|ure|ing)? | fatal | cannot | can['’]t | could(?:\ not|n['’]t) | unable
      | invalid | illegal | unknown | unrecogni[sz]ed
      | un(?:expected|defined|supported|resolved|met)
      | missing | denied | refus(?:ed|ing) | rejected | forbidden | unauthori[sz]ed | conflicts?
      | not\ (?:found|allowed|permitted|set|installed|defined|valid|supported|an?|in|empty)
      | no\ (?:such|matching|space) | do(?:es)?(?:\ not|n['’]t) | did\ not | timed\ out | expected
      | already\ (?:exists|in\ use) | mismatch | must | required | corrupt\w* | violat\w+ | exceeded
      | malformed | bad | wrong | incompatible | deadlock | segmentation | out\ of\ (?!date)\w+
      | too\ many | would\ reformat | panicked | exception | attempt\ to | differ )
    (?![\w/-]|\.\w)
""")
# Trouble that is only counted as absent, or is the object of a step: `checking error pages`.
NO_TROUBLE = verbose(r"""(?i)
    \b(?:0|no|without)\ (?:errors?|fail\w+|conflicts?|missing|invalid)\b
    | ^[a-z]{2,20}ing\ (?:for\ |the\ )?(?:errors?|missing|required|exception)\ (?=[a-z])
""")
# The lines of a test report that hold the assertion and its values.
COMPARISON = verbose(r"""(?i)
    \b(?: assert | expect | received | actual | got\b | want | left\b | right\b | but\ was | should
        | which\ is | differ )
    | (?:error|exception)\b | \ (?:!==?|===?)\ | ^[-+]\ *[^\s+-]
""")

PYTEST_HEADER = verbose(r"_+\ ((?!_\ )\S.*?)\ _+$")
PYTEST_SUMMARY = verbose(r"(?:FAILED|ERROR)\ [^\s:]+\.\w+(?:::(\S.*?))?(?:\ -\ .*)?$")
MARKED_EXCEPTION = verbose(r"E\ +(?:assert\ |[\w.]+(?::\ |$))")
PYTEST_END = verbose(r"[=!]{3,}\ | -+\ Captured\ ")
# How test runners announce one failed test.
TEST_HEADER = verbose(r"""
    (?:FAIL|ERROR):\ \w+\ \([\w.]+\) | ---\ FAIL:\  | thread\ '.*panicked\ at | ----\ \S+\ stdout
    | ●\ (?!Console) | FAIL\ .*(?:\ >\ |\ \]$) | \d+\)\ \S | not\ ok\b | \#\ +Failed\ test
    | .*<<<\ (?:FAILURE|ERROR)! | \S.*\ >\ .*\ FAILED$ | Failed\ \S.*\ \[[<\d].*s\]$
    | ====\ \S+\ .+\ FAILED$ | [✖✕×]\ .*\d\ ?ms\)?$ | (?:Failure|Error):$
    | \[\ +FAILED\ +\]\ \w+[./] | \(fail\)\ \S
    | test\ \S+\ \.\.\.\ FAILED | \d+\ -\ \S+\ \((?:Failed|SEGFAULT|Timeout)\) | \S+::\S+\ FAILED
""")
# Any program may print a numbered list. It lists failures only in a test report.
NUMBERED = verbose(r"\d+\)\ ")
FAILURE_COUNT = verbose(r"(?i)\b\d+\ (?:fail|error) | ^failures\b")
TEST_STARTED = verbose(r"(?:===\ (?:RUN|CONT|NAME)|\[\ RUN\ +\])\ +(\S+)")
TEST_BOOKKEEPING = verbose(r"""
    (?:duration_ms|failureType|location|type|code|name|operator|stack|exitCode):\ | error:\ \|-?$
    | Error\ (?:Trace|Message): | [-+]\ (?i:expected|received|actual)\b[\w\s+-]*$
""")

# Lines that report that something failed, or what is under way, and never why.
TRAILER = verbose(r"""(?i)
    ^(?: \S*make(?:\[\d+\])?:\ (?:\*\*\*\ (?:\[|waiting)|entering|leaving|target\ .*not\ remade)
       | (?:error:\ )?(?:could\ not\ compile|aborting\ due|\w*test\ failed,\ to\ rerun)
       | (?:\S+\ )?(?:error:\ )?(?:ld\ returned|linker\ command\ failed) | ninja:\ build\ stopped
       | found\ \d+\ \w+\ in\  | node\.js\ v\d | (?:fail|ok)\s+\S+(?:\s+[\d.]+s|\ \[.*\])?$
       | a\ complete\ log | (?:syscall|errno|path|cwd|signal|location|workspace)\ \S+$
       | command\ \w*sh\ -c | lifecycle\ script | (?:enoent|notarget|404)$
       | enoent\ this\ is\ related
       | (?:inifile|rootdir):\  | system\ check\ identified | error\ summary:\ \d
       | your\ code\ has\ been\ rated | \*+\ module\  | \[\*\]\ \d+\ fixable | ->\ \[help
       | \S+:\ in\ (?:function|member) | \S+\ \S+:\ in\ function | in\ file\ included\ from
       | (?:the\ full\ traceback|a\ bug\ report|some\ errors\ have|this\ error\ originates)
       | (?:begin\ failed|compilation\ failed\ in|execution\ of\ \S+\ aborted) | tests\ run:\ \d
       | \#\ looks\ like\ you | ran\ \d+\ tests?\ across | \d+\ expect\(\)\ calls
       | ×\ some\ errors\ were\ emitted
       | \S+:\ (?:error\ is\ not\ recoverable|exiting\ with\ failure|child\ returned\ status)
       | .{0,80}warnings\ (?:being\ )?treated\ as | eslint\ found\ too\ many | rspec\ \S+:\d+
       | \d+\ \w+\ (?:and\ \d+\ \w+\ )?potentially\ fixable | \d+\ files?\ would\ be )
""")
PROGRESS = verbose(r"""
    \W{0,4}(?i: (?!\w*thing|string|warning)[a-z]{2,20}ing(?:\ |\.\.\.|$)
              | collected\ \d | finished\b )
    | .{0,50}\b(?:INFO|DEBUG)\b
    | .{0,300}\[\ *\d+%\] | \[\d+/\d+\] | \d+%  | [.FEsx]+$ | >\ \S+@\S+\ \w | \++\ [a-z]
""")
# An exception that only relays a child process's exit status.
RELAYED_EXIT = verbose(r"(?i)non-zero\ exit | command\ failed | exit(?:ed\ with)?\ (?:code|status)")
# A line whose news is that something failed. It may name the step, and does not give the reason.
VERDICT = verbose(r"""(?i)
      \b(?:fail(?:ed|ure)|abort(?:ed|ing)|terminated|unsuccessful)
      (?: \W*+ $ | \ at\ \S+\ line\ \d+\.$
        | \W*+\d[\d.]*+\ ?[a-z]{1,7}\W*+$ | \W++(?:see|check)\b
        | \ (?:with|because\ of|due\ to|after)\ (?:\w+\ ){0,2}(?:error|problem|failure)s?\W*+$ )
    | \b(?:exit(?:ed)?|fail(?:ed)?)\W{1,3}(?:with\ )?(?:exit\ )?(?:(?:code|status)\W{1,3})?\d{1,3}\b
    | non-zero\ (?:exit|code|status) | command\ failed | \*\*\*\ .{0,200}error\ \d+$
    | \b(?:failed\ to|unable\ to|could\ not|cannot)
      \ (?:build|compile|complete|continue|deploy|finish|proceed|publish|push)\b[^:]*+$
    | hook\ declined
    | ^code\ ELIFECYCLE | ^\S+@\S+\ \S+:\ ` | ^failed\ at\ the\  | not\ a\ problem\ with\ npm
""")
DIFF_HUNK = verbose(r"@@\ -\d | \d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
