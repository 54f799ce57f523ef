"""All word lists and patterns that the reader matches against cells and headings.

A match either resolves a case without a question to the user, or ranks the proposed answers.

A `str` pattern is matched against `normalize_words(cell)`, which is lowercase and has no accents
or punctuation. A compiled pattern is matched against the cell itself.
"""

import re
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from functools import lru_cache

from urnkit.raffle._normalization import EMAIL_PATTERN, normalize_words


def make_search_pattern(words: str) -> str:
    """Return a pattern for any text that contains one of the alternatives in `words`."""
    return rf".*\b({words})\b.*"


def make_phrase_pattern(words: str, fillers: str) -> str:
    """Return a pattern for text made only of `words` (at least one) and `fillers`."""
    return rf"(({fillers}) )*({words})( ({words}|{fillers}))*"


def matches_pattern(pattern: str, cell: str) -> bool:
    return re.fullmatch(pattern, normalize_words(cell)) is not None


def contains_any(substrings: Iterable[str], text: str) -> bool:
    # Much faster than a regular expression on long text. Searching for a single character first
    # is the fastest way to reject a substring.
    return any(part[len(part) // 2] in text and part in text for part in substrings)


def holds_for_most(predicate: Callable[[str], object], cells: Collection[str]) -> bool:
    """Return whether `cells` is nonempty and at least half of them satisfy `predicate`."""
    return 2 * sum(bool(predicate(cell)) for cell in cells) >= len(cells) > 0


# Patterns for cell values.

TICKET_WORDS = "tickets?|entry|entries|chances?|lose?|billets?|boletos?|bigliett[oi]|lot|loten"
MENTIONS_RAFFLE = make_search_pattern("raffle|draw|tombola|lottery")
POSITIVE_WORDS = (
    "paid|eligible|valid|approved|confirmed|verified|rsvp|bezahlt|paye|pagado|pagato|betaald"
)
NEGATIVE_WORDS = (
    "refund(ed|s)?|cancell?(ed|ation)|disqualified|void(ed)?|withdrawn|excluded|banned|"
    "ineligible|invalid|deleted|unpaid|exclu(de|sion)|reject(ed|ion)|blocked|suspended|"
    "storniert|annule|cancelado|キャンセル"
)
YES = "yes|y|true|1|x|ja|oui|si|sim|tak|да|はい|wahr|vrai"
NO = "no|n|false|0|nein|nee|nej|non|nao|nie|нет|いいえ|falsch|faux"
YES_OR_NO = rf"{YES}|{NO}|(yes|no|ja|nein|oui|non|si|sim|nao) .*"
ELIGIBLE_STATUS = (
    f"{POSITIVE_WORDS}|completed?|attending|checked in|active|registered|succeeded|success(ful)?|"
    "ok|accepted|going|entered|abgeschlossen|confirme|valide|completado|支払済み?|入金済み?"
)
# Spanish and Portuguese participles and adjectives: Anulado, Activo, Pendiente.
IBERIAN_STATUS = r"\w+((ad|id|iv)[oa]|nte)"
PAST_PARTICIPLE = r"\w{4,}ed"  # Lapsed, Flagged.
INELIGIBLE_STATUS = (
    "refunded|fully refunded|refund|cancelled|canceled|void|voided|chargeback|disqualified|"
    "invalid|ineligible|storniert|erstattet|rembourse|annule|reembolsado|cancelado|キャンセル|"
    "返金済み"
)
MENTIONS_INELIGIBILITY = make_search_pattern(
    f"{INELIGIBLE_STATUS}|{NEGATIVE_WORDS}|withdrew|not paid"
)
_WARNING_WORDS = (
    f"{INELIGIBLE_STATUS}|pending|failed|declined|rejected|withdrawn|expired|duplicate|spam|revoked|"
    "survey preview|not attending|remboursé|annulé|denied|removed|fraud|reversal"
)
_WARNING_CELLS = frozenset(_WARNING_WORDS.split("|"))
_WARNING_SUBSTRINGS = "refunded|unpaid|not paid|never paid|not eligible|disqualified|bounced"
PLACEHOLDER = r"|n ?a|nan|inf|none|null|tb[cd]|unknown|(no|not) .+"
EXAMPLE_ENTRY = make_search_pattern("your|e g|example")
PRONOUNS_OR_HONORIFIC = r"(s?he|they)( (her|him|they|them)s?)+|[js]r|mrs?|ms|dr"
GROUP_NAME = r"(.* )?\w{3,}(ers|ants|ents|ees|ors)"
TICKET_BUNDLE = re.compile(
    r"(?im)\b(book|strip|pack|bundle) of \w|\b\d+.?pack|\b(two|three|five|ten) tickets|"
    r"^(x ?\d+|\d+ ?x|two|three|five|ten)$"
)
DATE = re.compile(r"\d+[-/. ]\w+[-/. ]\d{2}(?!\d{3})|\w{3,9} \d+, \d{4}")
# Excludes midnight, which workbooks and databases append to a date that has no time.
DATE_AND_TIME = re.compile(r"(?!.*[ T](0?0:00|12:00:00 AM))(?=.*\d:\d\d).*(\d[-/.]\d|\d{4})")
# Amounts, phone numbers, dates and codes such as A-17.
_DATA_VALUE = re.compile(r"[-+#$£€¥(. ]{0,2}\d|[A-Z]{1,4}([-_]\d|\d\d)\w*$|\w{3,9} \d+, \d{4}")


def has_warning_word(lines: str, is_prose: bool = False) -> bool:
    """Return whether any line suggests an ineligible entry, regardless of the column's heading.

    If `is_prose` is true, only a whole line can match, not a word within a line.
    """
    lowered = lines.lower()
    matches_whole_cell = not _WARNING_CELLS.isdisjoint(map(str.strip, lowered.split("\n")))
    return matches_whole_cell or (
        not is_prose and contains_any(_WARNING_SUBSTRINGS.split("|"), lowered)
    )


def is_boolean(cell: str) -> bool:
    return matches_pattern(f"{YES}|{NO}", cell)


def is_data_value(cell: str) -> bool:
    """Return whether `cell` is a number, date, code or e-mail address, which headers rarely are."""
    return bool(_DATA_VALUE.match(cell) or ("@" in cell and EMAIL_PATTERN.fullmatch(cell)))


def has_digit(text: str) -> bool:
    return contains_any("0123456789", text)


# Patterns for column headings.

_COUNT_WORDS = (
    "tickets|entries|weights?|count|quantity|qty|chances|lose|anzahl|menge|gewicht|billets|"
    "quantite|boletos|cantidad|biglietti|aantal|loten|antal|билеты|количество|(応募)?口数|数量|枚数|"
    "チケット(枚?数)?"
)
_COUNT_FILLERS = (
    "number|num|no|n|of|total|raffle|ticket|entry|how|many|do|did|would|you|want|you like|to|buy|"
    "bought|purchased|sold|earned|held|nombre|numero|de|der|di"
)
ENTRANT_WORDS = "(entrant|participant|attendee|contestant)s?|teilnehmer|参加者|応募者"
_PERSON_WORDS = (
    "(person|member|guest|player|customer|buyer|purchaser|donor|student|pupil|employee|user|"
    "applicant|candidate|volunteer|supporter|parent|guardian|holder|kid|nominee|recipient|"
    "patron)s?|people|who|child|children|family|families|staff|mitglied(er)?|kaufer|kunde|kind|"
    + ENTRANT_WORDS
)
_NAME_WORDS = (
    "(full)?names?|namen|nom|nombre|nome|naam|namn|navn|imie i nazwisko|имя|фио|氏名|お?名前|姓名|"
    "이름|성명"
)
_FIRST_NAME_WORDS = "first ?name|^first$|name first|given name|forename|vorname|prenom|voornaam|名"
_LAST_NAME_WORDS = (
    "last ?name|^last$|name last|family name|surname|nachname|nom de famille|apellidos?|"
    "cognome|achternaam|姓|名字|苗字"
)
NAME_PART_WORDS = f"{_FIRST_NAME_WORDS}|{_LAST_NAME_WORDS}|name|nom|nombre|nome|naam"
_USERNAME_WORDS = "(user ?name|nickname|handle)s?"
_NAME_FILLERS = (
    "what|is|s|please|enter|your|of|the|full|complet|completo|required|display|contact|ticket"
)
_STATUS_WORDS = (
    r"\w*status|statut|estado|stato|статус|(order|ticket|entry) state|outcome|result|decision|"
    r"verdict|standing|approval|eligibility|(flag|stage|check)$|payment|zahlung|paiement|pago|"
    f"оплата|상태|{POSITIVE_WORDS}|{NEGATIVE_WORDS}"
)
# Columns that do not affect eligibility.
_IRRELEVANT_WORDS = (
    "newsletter|marketing|opt in|subscribed?|updates|gift aid|taxable|requires shipping|vegetarian|"
    "dietary|allergies|favou?rite|preferred|fulfil+ment|fulfilled|mailing list|likes|replies|"
    "(like|reply) count"
)
_PRODUCT_WORDS = "(line)?item|product|event|campaign|artikel|produit|producto|商品名?"
_LOCATION_WORDS = (
    "zip|post ?code|postal|(?<!mail )address|city|town|suburb|county|region|province|country|cc|"
    "plz|(wohn)?ort|stadt|land|ville|pays|ciudad|cidade|pais|provincia|citta|(woon)?plaats|miasto"
)
# Attributes of a person.
_ATTRIBUTE_WORDS = (
    r"birth\w*|dob|born|age|alter|edad|\w*phone|mobile|cell|tel|telefon\w*|shipping (?!name).*|"
    r"(home|work|billing|mailing) state|time ?zone|nationality|gender|sex|marital|language|"
    r"salutation|anrede|pronouns|title|suffix|size|shirt|colou?r|meal|answer|source|tags?|"
    r"browser|device|platform|rating|rate|likely|duration|minutes|years?|joined|since|"
    r"grade|class|classe|klasse|curso|turma|groep|house|homeroom|school|campus|faculty|course|"
    r"table|room|floor|extension|seat|team|group|club|chapter|category|shift|station|session|"
    r"company|firma|societe|empresa|department|dept|abteilung|departamento|afdeling|division|"
    r"branch|office|site|store|location|industry|role|position|occupation|relationship|"
    rf"emergency|teacher|manager|vendor|organi[sz](er|ation)|"
    rf"({_PERSON_WORDS}|membership) (type|level)|"
    rf"\w*(電話|郵便|年齢|住所|生年月日|性別|都道府県|部署|所属|学年|クラス)\w*|{_LOCATION_WORDS}|{_IRRELEVANT_WORDS}"
)
_PURCHASE_WORDS = (
    r"order|time|timestamp|date|created|submitted|amount|price|cost|total|subtotal|fees?|donation|"
    r"receipt|invoice|transaction|payment|currency|ticket (type|name)|when|action|method|channel|"
    r"card( brand| type)|purchased (at|on)|fund|datum|zeitstempel|betrag|bestell\w+|montant|fecha|"
    r"importe|(gross|net) sales|discounts?|tax|\w*(日時|日付|金額|注文|タイムスタンプ)\w*|"
    + _PRODUCT_WORDS
)
_NOTE_WORDS = (
    r"notes?|comments?|remarks?|message|why|feedback|bemerkung(en)?|referr\w+|seller|by|"
    r"\w*(備考|コメント|感想|意見)\w*"
)
_EMAIL_WORDS = r"e ?mails?|mail|courriel|correo|\w*メール\w*"
_ID_WORDS = r"id|number|no|nr|code|bib|\w*番号\w*"
_NEUTRAL_WORDS = (
    rf"{_NAME_FILLERS}|{_PERSON_WORDS}|{_NAME_WORDS}|\w|de|at|in|or|and|us|job|home|work|billing|delivery|street|line|"
    "state|current|primary|main|nearest|any|other|additional|special|optional|form|level|choice|"
    "url|utm|ip|utc|study|entered|sold|collected|purchase|sales|registration|submission|lead|"
    "ref|reference|questions|public|ship"
)


class Role(Enum):
    """The content of a column. Each value is a pattern for its heading; the first match is used."""

    NOTE = rf"(?!({NEGATIVE_WORDS}) by)" + make_search_pattern(_NOTE_WORDS)
    TICKET_COUNT = f"(({POSITIVE_WORDS}) )?" + make_phrase_pattern(_COUNT_WORDS, _COUNT_FILLERS)
    STATUS = (
        r"(?!quantity refund$|"
        r".*\b(method|type|id|ref\w*ce|terms|marital|fulfil+ment|fees?|tax|processing)\b)"
        + make_search_pattern(rf"{_STATUS_WORDS}|\w*(ステータス|状況|状態|状态)\w*")
    )
    TICKET_NUMBER = (
        rf"(?!entry id)(raffle )?({TICKET_WORDS}|stubs?|serial|raffle)"
        " ?(numbers?|nummern?|nos?|nr|ids?|codes?)?"
    )
    TICKET_RELATED = rf"(?!.*\b(price|cost|{_IRRELEVANT_WORDS})\b)" + make_search_pattern(
        f"{_COUNT_WORDS}|bonus|extra"
    )
    ATTRIBUTE = make_search_pattern(_ATTRIBUTE_WORDS)
    EMAIL = make_search_pattern(_EMAIL_WORDS)
    FIRST_NAME = make_search_pattern(_FIRST_NAME_WORDS)
    LAST_NAME = make_search_pattern(_LAST_NAME_WORDS)
    USERNAME = make_search_pattern(_USERNAME_WORDS)
    NAME = (
        rf"(?!.*\b({_PRODUCT_WORDS}|ticket name|price|file|form|street|middle)\b)"
        f"{make_search_pattern(_NAME_WORDS)}|" + make_phrase_pattern(ENTRANT_WORDS, _NAME_FILLERS)
    )
    PURCHASE = make_search_pattern(_PURCHASE_WORDS)
    PERSON_ID = f"({_PERSON_WORDS}|membership) ?(id|number|no|nr)"
    ID = make_search_pattern(_ID_WORDS)
    PERSON = make_phrase_pattern(_PERSON_WORDS, _NAME_FILLERS) + "|whom? .*|.*behalf of"


NAME_ROLES = (Role.NAME, Role.FIRST_NAME, Role.LAST_NAME, Role.USERNAME, Role.PERSON)
# The roles of a column that may hold amounts. None is a heading with no known role.
AMOUNT_ROLES = (None, Role.PURCHASE, Role.STATUS, Role.TICKET_COUNT, Role.TICKET_RELATED)


@lru_cache(1024)
def infer_role(heading: str) -> Role | None:
    text = normalize_words(re.sub("#$", " no", heading))
    return next((role for role in Role if text and re.fullmatch(role.value, text)), None)


def is_known_heading(heading: str) -> bool:
    """Return whether every word of `heading` is in a word list.

    One known word is not enough: "Class" does not affect eligibility, but "Class enrolment" may.
    """
    role = infer_role(heading)
    if role in (Role.FIRST_NAME, Role.LAST_NAME, Role.NAME, Role.USERNAME):
        return True
    known_words = (
        rf"\b({_ATTRIBUTE_WORDS}|{_PURCHASE_WORDS}|{_NOTE_WORDS}|{_EMAIL_WORDS}|{_ID_WORDS}|"
        rf"{_NEUTRAL_WORDS})\b| "
    )
    return role is not None and not re.sub(known_words, "", normalize_words(heading))


IRRELEVANT_HEADING = make_search_pattern(_IRRELEVANT_WORDS)
PRODUCT_HEADING = make_search_pattern(_PRODUCT_WORDS)
LOCATION_HEADING = make_search_pattern(_LOCATION_WORDS)
STATE_HEADING = "state|estado"
OPEN_QUESTION = (
    r"(please )?(how|what|which|where|why|choose|select|pick|tell|describe|your|any(thing)?|wie|"
    r"welche\w?|warum|comment|quel\w*|pourquoi|como|cual|que|qual|come|hoe|welke) .*"
)
FORM_QUESTION = re.compile(r"(?i)^(how|what|which|where|why|choose|select) |\byour?\b|\?$")
FLAG_HEADING = (
    rf"(is |has |was |date )?({POSITIVE_WORDS}|{NEGATIVE_WORDS})( (at|on|date|y n|yes no))?"
)
PAYMENT_HEADING = (
    rf"(total |amount |date )?(payment|{POSITIVE_WORDS})"
    "( (at|on|date.*|time.*|amount|total|received))?"
)
ENTRANT_NAME_HEADING = r"(what is |enter )?(your )?(full|first|last|given|family|sur)? ?\w+"
AGENT_HEADING = "(seller|referrer)( name)?|.* by"
_ORDER_WORDS = (
    r"order|transaction|txn|receipt|invoice|booking|bestell\w*|commande|pedido|ordine|注文\w*"
)
ORDER_ID_HEADING = (
    make_phrase_pattern(_ORDER_WORDS, f"{_ID_WORDS}|ref|reference|num|numero|de")
    + f"|(payment|charge) ({_ID_WORDS}|ref.*)"
)
MENTIONS_PAYMENT = r"(?!quantity refund$|.*\b(method|how)\b)" + make_search_pattern(
    "amount|price|cost|total|subtotal|paid|payment|purchased?|donation|gross|financial|betrag|"
    r"refunded|bezahlt|betaald|montant|paye|importe|pagado|pago|\w*(金額|入金)\w*"
)
PURCHASED_ITEM_HEADING = make_search_pattern(f"{_PRODUCT_WORDS}|action|ticket type")
SUBMISSION_TIME_HEADING = make_search_pattern(
    "timestamp|submitted|submission|zeitstempel|marca temporal|horodateur"
)
ATTENDANCE_HEADING = make_search_pattern(
    "(join|leave) time|duration min.*|meeting duration|waiting room"
)

# These patterns only rank the proposed answers.
LIKELY_ENTRANT_HEADING = r"(your |full )?(names?|e ?mail( address)?)|" + make_search_pattern(
    "your|billing|customer"
)
UNLIKELY_ENTRANT_HEADING = make_search_pattern(
    "shipping|delivery|emergency|seller|teacher|manager|friend|referrer|card"
)
LIKELY_TICKETS_HEADING = make_search_pattern(
    "losy|lodd|lotter|papeletas|bilhetes|rifas|quantidade|quantita|stuck|strips"
)
UNLIKELY_TICKETS_HEADING = make_search_pattern(
    "score|rank|time|hours|seconds|km|height|views|followers|row|index"
)

# Patterns for text that is not a person's name.
NAME_HEADING = make_phrase_pattern(
    f"{_NAME_WORDS}|{_FIRST_NAME_WORDS}|{_LAST_NAME_WORDS}|{ENTRANT_WORDS}|{_USERNAME_WORDS}|entries",
    f"{_NAME_FILLERS}|{_PERSON_WORDS}",
)
NAME_HEADING += r"|\w+ handles?"
# Words for "name" that are too short to be recognized by their form, and may also be names.
POSSIBLE_NAME_HEADING = make_search_pattern(
    f"{_NAME_WORDS}|nama|nimi|nimet|noms|nomi|nomes|nume|nev|nevek|ime|imie|jmeno|meno|isim|ad\u0131?|"
    "vardas|vards|nafn|enw|jina|ho (va )?ten|ім я|піб|име|имена|ονομα|ال.?سم|שם|نام|名单"
)
_DOCUMENT_TITLE = make_search_pattern(
    r"raffle|giveaway|lottery|tombola|draw|fair|entrants|entries|participants|liste?|prizes|"
    r"winners|night|party|gala|supper|dinner|festival|(mon|tues|wednes|thurs|fri|satur|sun)day|"
    r"sent from|thanks|regards|updated|exported|printed|generated|report|\w*(抽選|名簿)\w*"
)
_LABEL_STEMS = "name|tota|average|sum|gesamt|итого|всего|計|计|합계|unsold"
_TOTAL_WORDS = (
    "(sub ?)?tota(ls?|al|le|lt)|sum|(gesamt|zwischen)?summe|(ins)?gesamt|итого|всего|"
    "[合総小]?計|[合总]计|합계"
)
TOTAL_LABEL = make_phrase_pattern(_TOTAL_WORDS, f"grand|all|{_COUNT_WORDS}|{_COUNT_FILLERS}")
NON_ENTRY_LABEL = make_search_pattern(f"{_TOTAL_WORDS}|average|unsold") + f"|{NAME_HEADING}"


def has_label_stem(text: str) -> bool:
    return contains_any(_LABEL_STEMS.split("|"), text.lower())


def is_title(cell: str) -> bool:
    return cell.endswith((":", "\uff1a")) or (
        matches_pattern(_DOCUMENT_TITLE, cell) and "@" not in cell
    )
