"""The built-in types that cases use, and how they convert."""

LITERALS = {
    "int2": ("1", "0"),
    "int4": ("1", "0", "2", "7", "-3"),
    "int8": ("1", "0", "5"),
    "numeric": ("1.5", "0", "2.25", "10"),
    "float4": ("0.5", "2"),
    "float8": ("0.5", "0", "3"),
    "text": ("a", "", "Ab c", "12"),
    "varchar": ("a", "b"),
    "bpchar": ("a", "b "),
    "bool": ("true", "false"),
    "date": ("2020-01-02", "2031-05-06"),
    "timestamp": ("2020-01-02 03:04:05", "2031-05-06"),
    "timestamptz": ("2020-01-02 03:04:05+00", "2031-05-06"),
    "time": ("03:04:05",),
    "timetz": ("03:04:05+00",),
    "interval": ("1 day", "2 hours"),
    "uuid": ("00000000-0000-0000-0000-000000000001",),
    "json": ('{"a": 1}',),
    "jsonb": ('{"a": 1}', '{"b": "x"}', "[]"),
    "bytea": ("ab",),
    "inet": ("10.0.0.0/8",),
    "cidr": ("10.0.0.0/8",),
    "bit": ("1010",),
    "varbit": ("1010",),
    "int4[]": ("{1,2}", "{}", "{0,NULL}"),
    "int8[]": ("{1,2}",),
    "text[]": ("{a,b}", "{}"),
    "varchar[]": ("{a,b}",),
    "numeric[]": ("{1.5}",),
    "enum": ("low", "high"),
    "pair": ("(1,a)",),
}
# Within a family, every type has an assignment cast to most of the others.
FAMILIES = (
    ("int4", "int8", "int2", "numeric", "float8", "float4"),
    ("text", "varchar", "bpchar"),
    ("timestamptz", "timestamp", "date"),
    ("time", "timetz"),
    ("jsonb", "json"),
    ("inet", "cidr"),
    ("varbit", "bit"),
    ("int4[]", "int8[]", "numeric[]"),
    ("text[]", "varchar[]"),
)
IMPLICITLY_FROM = {
    "int4": ("int2",),
    "int8": ("int4",),
    "numeric": ("int4", "int8"),
    "float8": ("int4", "numeric", "float4"),
    "text": ("varchar", "bpchar"),
    "varchar": ("text",),
    "timestamp": ("date",),
    "timestamptz": ("date", "timestamp"),
}
TYPE_NAMES = {
    "int2": ("smallint",),
    "int4": ("int", "integer", "int4"),
    "int8": ("bigint", "int8"),
    "numeric": ("numeric", "numeric(12,2)", "numeric(16,2)", "decimal(16,4)", "numeric(14)"),
    "float4": ("real", "float(10)"),
    "float8": ("float8", "double precision", "float"),
    "varchar": ("varchar", "varchar(200)", "character varying(300)", "varchar(400)"),
    "bpchar": ("char(200)", "character(300)", "bpchar"),
    "bool": ("boolean", "bool"),
    "timestamp": ("timestamp", "timestamp(3)", "timestamp(6) without time zone", "timestamp(0)"),
    "timestamptz": ("timestamptz", "timestamptz(3)", "timestamp(6) with time zone"),
    "time": ("time", "time(2)", "time(6)"),
    "timetz": ("timetz", "timetz(2)"),
    "interval": ("interval", "interval(3)", "interval day", "interval hour to minute", "interval day to second(2)"),
    "bit": ("bit(4)",),
    "varbit": ("varbit", "varbit(4)", "bit varying(8)"),
    "int4[]": ("int[]", "integer ARRAY"),
    "varchar[]": ("varchar[]", "varchar(200)[]", "varchar(300)[]"),
    "numeric[]": ("numeric[]", "numeric(12,2)[]", "numeric(16,2)[]"),
}
# The types that expressions and functions mostly have: few, so that they fit together.
COMMON = {"int4": 10, "text": 5, "bool": 4, "float8": 3, "numeric": 2, "int8": 2, "timestamptz": 2, "int4[]": 1}
BUILT_IN = tuple(kind for kind in LITERALS if kind not in ("enum", "pair"))


def family(kind):
    return next((members for members in FAMILIES if kind in members), (kind,))


def any_name_of(dice, kind):
    return dice.one(*TYPE_NAMES.get(kind, (kind,)))


def any_type(state, own=0.3, rare=0.3):
    """The kind and the name of a type. `own` is the chance of one that the case has made."""
    dice = state.dice
    if state.schema.types and dice.chance(own):
        chosen = dice.pick(state.schema.types)
        if chosen.kind in ("int4", "text") and state.major >= 11 and dice.chance(0.1):
            return f"{chosen.kind}[]", f"{state.name(chosen)}[]"
        return chosen.kind, state.name(chosen)
    kind = dice.one(*BUILT_IN, "varchar", "timestamp") if dice.chance(rare) else dice.weighted(COMMON)
    return kind, any_name_of(dice, kind)
