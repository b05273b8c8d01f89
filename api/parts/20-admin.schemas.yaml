    SignalKind: { type: string, enum: [impossible_travel, probing, circling, scraping, mocked_fixes, many_blocks, many_reports] }
    ReportReason: { type: string, enum: [harassment, stalking, spam, impersonation, underage, inappropriate, other] }
    CaseStatus: { type: string, enum: [open, dismissed, actioned] }
    TimelineEventType: { type: string, enum: [signal, report, case_dismissed, case_actioned, case_reopened, suspended, unsuspended, hidden, unhidden] }
    PersonReport:
      type: object
      required: [id, reason]
      properties:
        id: { type: string, description: "Whom to report." }
        reason: { $ref: "#/components/schemas/ReportReason" }
        text: { type: string, description: "For staff. At most 1,000 characters.", x-go-type-skip-optional-pointer: true }
    TimelineEvent:
      type: object
      required: [person, type, at]
      properties:
        person: { type: string }
        type: { $ref: "#/components/schemas/TimelineEventType" }
        at: { type: string, format: date-time }
        case: { type: integer }
        kind: { $ref: "#/components/schemas/SignalKind" }
        evidence: { type: string, description: "Why the signal was raised, in words. It holds no coordinates.", x-go-type-skip-optional-pointer: true }
        target: { type: string, description: "Whom the person was circling.", x-go-type-skip-optional-pointer: true }
        others: { type: array, items: { type: string }, description: "The accounts that circled with them." }
        reporter: { type: string, x-go-type-skip-optional-pointer: true }
        reason: { $ref: "#/components/schemas/ReportReason" }
        follow_up: { type: boolean, description: "The case had already counted this reporter.", x-go-type-skip-optional-pointer: true }
        text: { type: string, description: "Free text from the reporter or from staff.", x-go-type-skip-optional-pointer: true }
        staff: { type: string, description: "The id of the member of staff who acted.", x-go-type-skip-optional-pointer: true }
        staff_name: { type: string, x-go-type-skip-optional-pointer: true }
        until: { type: string, format: date-time }
    SignalList:
      type: object
      required: [signals]
      properties:
        signals: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    Timeline:
      type: object
      required: [events]
      properties:
        events: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    SafetyCase:
      type: object
      required: [number, person, status, opened_at, updated_at, reporters]
      properties:
        number: { type: integer }
        person: { type: string }
        status: { $ref: "#/components/schemas/CaseStatus" }
        opened_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        closed_at: { type: string, format: date-time }
        signals: { type: object, additionalProperties: { type: integer }, description: "How many of each kind." }
        reporters: { type: integer, description: "How many different people reported." }
    CaseCounts:
      type: object
      required: [open, dismissed, actioned]
      properties:
        open: { type: integer }
        dismissed: { type: integer }
        actioned: { type: integer }
    CaseQueue:
      type: object
      required: [cases, counts]
      properties:
        cases: { type: array, items: { $ref: "#/components/schemas/SafetyCase" } }
        counts: { $ref: "#/components/schemas/CaseCounts" }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    CaseFile:
      type: object
      required: [case, person, events]
      properties:
        case: { $ref: "#/components/schemas/SafetyCase" }
        person: { $ref: "#/components/schemas/StaffPerson" }
        events: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    CaseDecision:
      type: object
      required: [status]
      properties:
        status: { $ref: "#/components/schemas/CaseStatus" }
        note: { type: string, description: "At most 1,000 characters.", x-go-type-skip-optional-pointer: true }
    SafetyMeasure:
      type: object
      required: [reason]
      properties:
        reason: { type: string, description: "At most 1,000 characters. The person never sees it, and erasing them deletes it." }
        until: { type: string, format: date-time, description: "With none, the measure stands until it is lifted." }
    StandingMeasure:
      type: object
      required: [since, reason]
      properties:
        since: { type: string, format: date-time }
        until: { type: string, format: date-time }
        reason: { type: string, description: "Empty without the `safety` role, and after erasure." }
    Explanation:
      type: object
      required: [visible]
      properties:
        visible: { type: boolean }
        rule: { type: string, description: "Such as `blocked`, `consent_required`, `hidden_by_staff`, `not_present` or `out_of_range`.", x-go-type-skip-optional-pointer: true }
        of: { type: string, description: "Whom the rule is about; for a block, who made it. `hidden_by_staff` of the viewer means that range was not judged, and they may see the target.", x-go-type-skip-optional-pointer: true }
    PersonLookup:
      type: object
      required: [query]
      properties:
        query: { type: string, description: "A subject or an id." }
        issuer: { type: string, description: "The subject's issuer. The default is the first that the caller's own issuer acts for.", x-go-type-skip-optional-pointer: true }
    StaffIdentity:
      type: object
      required: [issuer, subject]
      properties:
        issuer: { type: string }
        subject: { type: string }
    StaffPerson:
      type: object
      description: "`hiding` and `cases` are for the `safety` role."
      required: [id, on_record, present, settings, consents, blocks, courier]
      properties:
        id: { type: string }
        on_record: { type: boolean }
        identity: { $ref: "#/components/schemas/StaffIdentity" }
        pool: { type: string, x-go-type-skip-optional-pointer: true }
        created_at: { type: string, format: date-time }
        present: { type: boolean }
        last_active: { type: string, format: date-time, description: "The start of a day in UTC." }
        settings: { type: object }
        consents: { type: array, items: { $ref: "#/components/schemas/ConsentStanding" } }
        blocks: { type: integer, description: "How many people they have blocked." }
        courier: { type: boolean }
        suspension: { $ref: "#/components/schemas/StandingMeasure" }
        hiding: { $ref: "#/components/schemas/StandingMeasure" }
        cases: { type: array, items: { $ref: "#/components/schemas/SafetyCase" }, description: "The latest 20." }
    ConsentStanding:
      type: object
      required: [purpose, granted, outdated]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        granted: { type: boolean }
        outdated: { type: boolean, description: "They had agreed, but a newer notice needed consent again." }
        notice_version: { type: string, x-go-type-skip-optional-pointer: true }
        granted_at: { type: string, format: date-time }
    LedgerEntry:
      type: object
      required: [person, action, at, actor, source]
      properties:
        person: { type: string }
        purpose: { $ref: "#/components/schemas/Purpose" }
        action: { type: string, description: "`granted`, `withdrawn`, or `erased`, which has no purpose and no notice." }
        notice_version: { type: string, x-go-type-skip-optional-pointer: true }
        at: { type: string, format: date-time }
        actor: { type: string, description: "`person`, `service`, `staff` or `system`." }
        actor_id: { type: string, x-go-type-skip-optional-pointer: true }
        source: { type: string }
    ConsentRecord:
      type: object
      required: [as_of, consents, history]
      properties:
        as_of: { type: string, format: date-time }
        consents: { type: array, items: { $ref: "#/components/schemas/ConsentStanding" } }
        history: { type: array, items: { $ref: "#/components/schemas/LedgerEntry" }, description: "Oldest first." }
    NoticeDraft:
      type: object
      required: [purpose, version, text]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        version: { type: string }
        text: { type: string }
        reconsent: { type: boolean, description: "Whether consent to earlier notices stops counting, at once.", x-go-type-skip-optional-pointer: true }
    NoticeUptake:
      type: object
      required: [purpose, version, number, text, reconsent, current, in_force, people, share]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        version: { type: string }
        number: { type: integer }
        text: { type: string }
        reconsent: { type: boolean }
        published_at: { type: string, format: date-time }
        current: { type: boolean }
        in_force: { type: boolean, description: "Whether consent to it still counts." }
        people: { type: integer, description: "How many people's standing consent is to it." }
        share: { type: number, description: "Of all standing consents to the purpose, from 0 to 1." }
    UptakeList:
      type: object
      required: [notices]
      properties:
        notices: { type: array, items: { $ref: "#/components/schemas/NoticeUptake" } }
    UniquePeople:
      type: object
      description: "Estimates for one day, and for the 7 and 30 days that end with it."
      required: [daily, weekly, monthly]
      properties:
        daily: { type: integer }
        weekly: { type: integer }
        monthly: { type: integer }
    ReturnCount:
      type: object
      description: "How many of the people present on a day were present again exactly so many days later."
      required: [after_days, cohort, returned]
      properties:
        after_days: { type: integer }
        cohort: { type: integer }
        returned: { type: integer }
    OverviewDay:
      type: object
      required: [date, daily, weekly, monthly, new, returns, signals, reports, cases_opened, granted, withdrawn]
      properties:
        date: { type: string, format: date-time }
        daily: { type: integer }
        weekly: { type: integer }
        monthly: { type: integer }
        new: { type: integer }
        returns: { type: array, items: { $ref: "#/components/schemas/ReturnCount" }, description: "Only those whose later day is over." }
        signals: { type: object, additionalProperties: { type: integer } }
        reports: { type: integer }
        cases_opened: { type: integer }
        granted: { type: object, additionalProperties: { type: integer }, description: "By purpose." }
        withdrawn: { type: object, additionalProperties: { type: integer }, description: "By purpose." }
    Overview:
      type: object
      required: [present, on_record, cases, uniques, returns, days]
      properties:
        present: { type: integer }
        on_record: { type: integer }
        cases: { $ref: "#/components/schemas/CaseCounts" }
        uniques: { $ref: "#/components/schemas/UniquePeople" }
        returns: { type: array, items: { $ref: "#/components/schemas/ReturnCount" }, description: "Summed over the days, and at least the last 90." }
        days: { type: array, items: { $ref: "#/components/schemas/OverviewDay" }, description: "In UTC, ending with today." }
    AuditEntry:
      type: object
      required: [number, at, actor, roles, action]
      properties:
        number: { type: integer }
        at: { type: string, format: date-time }
        actor: { type: string }
        actor_name: { type: string, x-go-type-skip-optional-pointer: true }
        roles: { type: array, items: { type: string } }
        action: { type: string }
        person: { type: string, x-go-type-skip-optional-pointer: true }
        others: { type: array, items: { type: string }, description: "Who else was shown." }
        detail: { type: string, x-go-type-skip-optional-pointer: true }
    AuditPage:
      type: object
      required: [entries]
      properties:
        entries: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    AuditCheck:
      type: object
      properties:
        checkpoint: { type: string, description: "That of an earlier verdict.", x-go-type-skip-optional-pointer: true }
    AuditVerdict:
      type: object
      required: [intact, checked, pruned]
      properties:
        intact: { type: boolean }
        checked: { type: integer }
        pruned: { type: integer, description: "Entries that retention removed." }
        broken_at: { type: integer }
        problem: { type: string, x-go-type-skip-optional-pointer: true }
        checkpoint: { type: string, description: "Keep it outside the store, and send it with the next check.", x-go-type-skip-optional-pointer: true }
    OutboxHealth:
      type: object
      required: [configured, backlog, delivered, dropped]
      properties:
        configured: { type: boolean }
        backlog: { type: integer }
        delivered: { type: integer }
        dropped: { type: integer, description: "Messages whose lifetime ran out." }
        last_success_at: { type: string, format: date-time }
        last_failure_at: { type: string, format: date-time }
        last_error: { type: string, x-go-type-skip-optional-pointer: true }
