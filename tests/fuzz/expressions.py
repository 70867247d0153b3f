"""Well-typed expressions: built-ins of every volatility, the forms that the planner folds, and the case's functions."""

import math
import re

from fuzz.datatypes import BUILT_IN, COMMON, IMPLICITLY_FROM, LITERALS, any_name_of, family
from fuzz.dice import NothingFits

# <type> is a placeholder for an expression, and <T> one of a type that is the same throughout.
# "13: " is the first version.
VOLATILE = {
    "int4": ("(random() * 9)::int", "17: random(1, 5)", "length(timeofday())", "<sequence>::int"),
    "int8": ("<sequence>", "(random() * 9)::bigint", "<sequence>", "(<sequence> + lastval())"),
    "numeric": ("random()::numeric", "17: random(1.5, 2.5)"),
    "float8": ("random()", "pg_catalog.random()", "16: random_normal()", "16: random_normal(stddev => 2)"),
    "text": ("timeofday()", "md5(random()::text)", "('n' || <sequence>)"),
    "bool": ("(random() < 2)", "(clock_timestamp() IS NOT NULL)"),
    "timestamptz": ("clock_timestamp()",),
    "uuid": ("13: gen_random_uuid()", "18: uuidv7()", "md5(random()::text)::uuid"),
}
STABLE = {
    "int4": ("sign(pg_backend_pid())::int", "length(current_user)"),
    "int8": ("(txid_current() * 0)",),
    "float8": ("date_part('dow', now())",),
    "text": ("current_setting('port')", "current_user::text", "current_database()::text", "current_schema::text"),
    "bool": ("pg_table_is_visible(1259)", "(now() > '2001-01-01')"),
    "timestamptz": ("now()", "CURRENT_TIMESTAMP", "statement_timestamp()"),
    "timestamp": ("LOCALTIMESTAMP", "LOCALTIMESTAMP(2)"),
    "date": ("CURRENT_DATE",),
}
OPERATIONS = {
    "int4": (
        *("(<int4> + <int4>)", "(<int4> - <int4>)", "(<int4> * <int4>)", "(<int4> / 2)", "(<int4> % 3)", "(- <int4>)"),
        *("abs(<int4>)", "length(<text>)", "(<bool>)::int", "(<int4>)::text::int", "(<int4> & <int4>)"),
        *("array_length(<int4[]>, 1)", "cardinality(<int4[]>)", "strpos(<text>, <text>)", "num_nulls(<T>, <int4>)"),
        "(<int4> + <int4> + <int4> + 1 + 2)",
    ),
    "int8": ("(<int8> + <int4>)", "(<int8> * 2)", "abs(<int8>)"),
    "numeric": ("(<numeric> + <numeric>)", "round(<numeric>, 1)", "(<numeric> * <int4>)", "floor(<numeric>)"),
    "float8": ("(<float8> + <float8>)", "(<float8> * <int4>)", "floor(<float8>)", "sqrt(abs(<float8>))", "(2 ^ 3)"),
    "text": (
        *("(<text> || <text>)", "(<text> || (<int4>)::int)", "((<T>)::<type> || 'x'::text)", "lower(<text>)"),
        *("upper(<text>)", "md5(<text>)", "left(<text>, <int4>)", "concat(<text>, <T>)", "format('%s', <T>)"),
        *("(<T>)::text", "to_char((<timestamptz>)::timestamptz, 'YYYY')", "((<jsonb>)::jsonb ->> 'a')"),
        *("substring(<text> from 1 for 2)", "trim(<text>)", '(<text> COLLATE "C")', "quote_nullable(<text>)"),
        *("replace(<text>, 'a', <text>)", "substring(<text> from 'b+')", "array_to_string(<int4[]>, ',')"),
    ),
    "bool": (
        *("(<bool> AND <bool>)", "(<bool> OR <bool>)", "(NOT <bool>)", "(<bool> AND <bool> AND <bool>)"),
        *("(<bool> OR <bool> AND <bool>)", "(<T> = <T>)", "(<T> <> <T>)", "(<int4> < <int4>)", "(<T> >= <T>)"),
        *("(<T> IS NULL)", "(<T> IS NOT NULL)", "(<bool> IS TRUE)", "(<bool> IS NOT FALSE)", "(<bool> IS UNKNOWN)"),
        *("(<T> IS DISTINCT FROM <T>)", "(<T> IS NOT DISTINCT FROM <T>)", "(<int4> IN (<int4>, <int4>))"),
        *("(<text> NOT IN (<text>, <text>))", "(<int4> = ANY (<int4[]>))", "(<int4> > ALL (<int4[]>))"),
        *("(<int4> BETWEEN <int4> AND <int4>)", "(<text> LIKE 'a%')", "(<text> ~ 'b')", "(<bool> = true)"),
        *("(ROW(<int4>, <text>) = ROW(<int4>, <text>))", "(ROW(<int4>, <int4>) < ROW(<int4>, <int4>))"),
        *("(ROW(<int4>, <T>) IS NULL)", "(ROW(<int4>, <T>) IS NOT NULL)", "((<int4[]>)::int[] @> ARRAY[1])"),
        "(ROW(<int4>, <int4>) IS DISTINCT FROM ROW(<int4>, <int4>))",
    ),
    "timestamptz": (
        *("((<timestamptz>)::timestamptz + interval '1 day')", "date_trunc('day', (<timestamptz>)::timestamptz)"),
        *("to_timestamp(<float8>)", "((<timestamp>)::timestamp AT TIME ZONE 'UTC')"),
    ),
    "timestamp": ("((<timestamptz>)::timestamptz AT TIME ZONE 'UTC')", "((<date>)::date + time '01:00')"),
    "date": ("((<date>)::date + (<int4>)::int)",),
    "interval": ("make_interval(days => <int4>)", "(interval '1 hour' * <float8>)"),
    "jsonb": ("to_jsonb((<T>)::<type>)", "jsonb_build_object('a', <T>)", "((<jsonb>)::jsonb -> 'a')"),
    "json": ("json_build_array(<T>)", "16: JSON_OBJECT('a': <int4>)", "16: JSON_ARRAY(<int4>, <text>)"),
    "int4[]": (
        *("ARRAY[<int4>, <int4>]::int[]", "ARRAY[(<int4>)::int]", "array_append((<int4[]>)::int[], (<int4>)::int)"),
        *("((<int4[]>)::int[] || (<int4[]>)::int[])", "((<int4[]>)::int[])[1:<int4>]"),
    ),
    "text[]": ("ARRAY[<text>, <text>]::text[]", "string_to_array(<text>, ' ')", "(<int4[]>)::text[]"),
    "bytea": ("convert_to(<text>, 'UTF8')", "decode(md5(<text>), 'hex')"),
}
# <same> has the type of the whole, which is <own>.
FORMS = (
    "CASE WHEN <bool> THEN <same> ELSE <same> END",
    "CASE WHEN <bool> THEN <same> END",
    "CASE WHEN <bool> THEN <same> WHEN <bool> THEN <same> ELSE <same> END",
    "CASE <T> WHEN <T> THEN <same> ELSE <same> END",
    "CASE <int4> WHEN 1 THEN <same> WHEN <int4> THEN <same> END",
    "COALESCE(<same>, <same>)",
    "COALESCE(<same>, <same>, <same>)",
    "NULLIF(<same>, <same>)",
    "GREATEST(<same>, <same>)",
    "LEAST(<same>, <same>)",
    "(ARRAY[<same>, <same>])[<int4>]",
    "13: (ROW((<same>)::<own>, <T>)).f1",
)
_WITHOUT_ORDER = ("json",)


class Expressions:
    """`variables` pairs each column or parameter in scope with its kind. Only OIDs that are `below` are called."""

    def __init__(self, state, variables=(), volatile=0.25, subqueries=False, below=math.inf):
        self._state, self._dice = state, state.dice
        self._variables, self._volatile, self._subqueries = variables, volatile, subqueries
        self._functions = [each for each in state.schema.functions if each.oid < below]
        self._operators = [each for each in state.schema.operators if each.oid < below]
        self._has_enum_cast = any(each.result.kind == "enum" for each in self._functions)
        self._made = []

    def assignable(self, kind, depth):
        """For a place that applies assignment casts, such as a default."""
        if kind == "enum" and self._has_enum_cast and self._dice.chance(0.5):
            kind = "int4"
        elif self._dice.chance(0.15):
            kind = self._dice.weighted(COMMON) if kind in family("text") else self._dice.one(*family(kind))
        return self.coercible(kind, depth)

    def coercible(self, kind, depth):
        """Of the type, or of one that converts to it unasked."""
        if kind not in LITERALS:
            return "NULL"
        if kind in ("enum", "pair"):
            return self._own_type(kind, depth)
        if self._dice.chance(0.03):
            return self._dice.one("NULL", f"'{self._dice.one(*LITERALS[kind])}'")
        if kind in IMPLICITLY_FROM and self._dice.chance(0.1):
            kind = self._dice.one(*IMPLICITLY_FROM[kind])
        return self.exact(kind, depth)

    def exact(self, kind, depth):
        if kind not in BUILT_IN:
            return self.coercible(kind, depth)
        made = self._made
        start = len(made)
        text = self._compound(kind, depth) if depth > 0 and self._dice.chance(0.85) else self._leaf(kind)
        inner = [part for other, part in made[start:] if other == kind]
        leaves = [_constant(kind, LITERALS[kind][0]), f"NULL::{kind}", *VOLATILE.get(kind, ())[:1]]
        self._state.simpler[text] = [each for each in leaves + inner if len(each) < len(text)]
        made.append((kind, text))
        return text

    def _leaf(self, kind):
        return (self._dice.chance(0.25) and self._attempt(self.call, kind, 0)) or self._atom(kind)

    def _compound(self, kind, depth):
        ways = {self.call: 6, self._operation: 5, self._form: 4, self._cast: 1.5, self._through_own_type: 1.5}
        ways |= {self._operator: 2, self._subquery: 0.3 * self._subqueries}
        for _ in range(4):
            if text := self._attempt(self._dice.weighted(ways), kind, depth - 1):
                return text
        return self._leaf(kind)

    def _attempt(self, way, kind, depth):
        try:
            return way(kind, depth)
        except NothingFits:
            return None

    def _template(self, templates):
        split = (re.fullmatch(r"(?:(\d\d): )?(.*)", template).groups() for template in templates)
        return self._dice.one(*(text for since, text in split if int(since or 0) <= self._state.major))

    def _fill(self, template, kind, depth):
        shared = self._dice.weighted(COMMON)

        def placeholder(match):
            match match[1]:
                case "type":
                    return shared
                case "own":
                    return kind
                case "sequence":
                    return self._sequence()
            wanted = {"T": shared, "same": kind}.get(match[1], match[1])
            # One branch may be deep while its siblings are mostly shallow, which keeps nesting affordable.
            below = depth if self._dice.chance(0.6) else 0
            is_first = match.start() == template.index(match[0])
            return self.exact(wanted, below) if is_first else self.coercible(wanted, below)

        return re.sub(r"<(\w+(?:\[\])?)>", placeholder, template)

    def _sequence(self):
        if not (sequences := self._state.schema.of_kind("S")):
            return "(random() * 9)::bigint"
        name = self._state.name(self._dice.pick(sequences))
        return self._dice.one(
            *(f"nextval('{name}')", f"nextval('{name}'::regclass)", f"pg_catalog.nextval('{name}')"),
            *(f"nextval('{name}'::text)", f"(nextval('{name}') + currval('{name}'))"),
        )

    def _operation(self, kind, depth):
        if kind not in OPERATIONS:
            raise NothingFits
        return self._fill(self._template(OPERATIONS[kind]), kind, depth)

    def _form(self, kind, depth):
        form = self._template(FORMS)
        if kind in _WITHOUT_ORDER or (kind.endswith("[]") and "ARRAY" in form):
            raise NothingFits
        return f"({self._fill(form, kind, depth)})"

    def _cast(self, kind, depth):
        value, target = self.exact(self._dice.one(*family(kind)), depth), any_name_of(self._dice, kind)
        return self._dice.one(f"({value})::{target}", f"CAST({value} AS {target})")

    def _subquery(self, kind, depth):
        return f"(SELECT {self.exact(kind, depth)})"

    def _through_own_type(self, kind, depth):
        state = self._state
        chosen = self._dice.pick(
            each
            for each in state.schema.types
            if each.kind == kind or (each.kind in ("enum", "pair") and kind in ("int4", "text"))
        )
        value = f"({self.coercible(chosen.kind, depth)})::{state.name(chosen)}"
        if chosen.kind == "pair":
            return f"({value}).{'x' if kind == 'int4' else 'y'}"
        if chosen.kind == "enum":
            return f"({value})::text" if kind == "text" else f"length(({value})::text)"
        return value

    def _own_type(self, kind, depth):
        if kind == "pair" and self._dice.chance(0.8):
            return f"ROW({self.exact('int4', depth)}, {self.exact('text', depth)})"
        enums = [each for each in self._state.schema.types if each.kind == "enum" and not each.is_domain]
        if kind == "enum" and len(enums) == 1 and self._dice.chance(0.6):
            if self._has_enum_cast:
                value = self.exact("int4", depth)
            else:
                value = f"CASE WHEN {self.exact('bool', depth)} THEN 'low' END"
            return f"({value})::{self._state.name(enums[0])}"
        return f"'{self._dice.one(*LITERALS[kind])}'"

    def _operator(self, kind, depth):
        chosen = self._dice.pick(each for each in self._operators if each.result.kind == kind)
        name = chosen.name if chosen.schema in self._state.schema.path else f"OPERATOR({chosen.qualified})"
        left, right = self.coercible(chosen.left.kind, depth), self.coercible(chosen.right.kind, depth)
        if kind == "bool" and chosen.right.kind in ("int4", "text") and self._dice.chance(0.3):
            right = f"ANY (ARRAY[{right}]::{chosen.right.kind}[])"
        return f"({left} {name} {right})"

    def call(self, kind, depth):
        dice, fitting = self._dice, (kind, "anyelement", *IMPLICITLY_FROM.get(kind, ()))
        function = dice.pick(each for each in self._functions if each.result.kind in fitting)
        count = len(function.types) - dice.number(0, function.defaults)
        kinds = [kind if each.kind == "anyelement" else each.kind for each in function.types[:count]]
        if function.variadic and count == len(function.types):
            spread = dice.chance(0.7)
            kinds[-1:] = [kinds[-1].removesuffix("[]")] * dice.number(1, 3) if spread else kinds[-1:]
            *fixed, last = (self._argument(each, depth) for each in kinds)
            arguments = [*fixed, last if spread else f"VARIADIC {last}"]
        else:
            arguments = [self._argument(each, depth) for each in kinds]
            if function.names and dice.chance(0.25):
                first = dice.number(0, count)
                named = [f"{name} => {value}" for name, value in zip(function.names, arguments, strict=False)]
                arguments[first:] = dice.shuffled(named[first:])
        text = f"{self._state.name(function)}({', '.join(arguments)})"
        return text if function.result.kind in (kind, "anyelement") else f"{text}::{kind}"

    def _argument(self, kind, depth):
        if kind not in BUILT_IN:
            return f"'{LITERALS[kind][0]}'" if kind in LITERALS else "NULL"
        return self.coercible(kind, depth) if depth > 0 else self._atom(kind)

    def _atom(self, kind):
        variables = [text for text, other in self._variables if other == kind]
        if variables and self._dice.chance(0.6):
            return self._dice.one(*variables)
        if kind in VOLATILE and self._dice.chance(self._volatile):
            return self._fill(self._template(VOLATILE[kind]), kind, 0)
        if kind in STABLE and self._dice.chance(0.2):
            return self._dice.one(*STABLE[kind])
        return f"NULL::{kind}" if self._dice.chance(0.12) else _constant(kind, self._dice.one(*LITERALS[kind]))


def _constant(kind, text):
    is_bare = kind in ("int4", "bool") or (kind == "numeric" and "." in text)
    return (
        (f"({text})" if text.startswith("-") else text)
        if is_bare
        else f"'{text}'::{'bit(4)' if kind == 'bit' else kind}"
    )
