package authz

import "nearby/internal/fault"

// Refusals are shared values with fixed text, so none can quote a token.
var (
	errNoToken      = refusal("token_missing", "send a token in the header Authorization: Bearer")
	errTooLarge     = refusal("token_too_large", "a token may have at most %d bytes, and %d JSON objects and arrays", MaxTokenBytes, maxContainers)
	errMalformed    = refusal("token_malformed", "the token is not a well-formed signed JWT")
	errIssuer       = refusal("token_issuer", "the token's iss claim matches no configured issuer; it must match exactly, with any final slash")
	errAlgorithm    = refusal("token_algorithm", "the token's signing algorithm is not one that is configured for its issuer and key")
	errUnknownKey   = refusal("token_key_unknown", "the token's kid names no signing key that its issuer publishes")
	errSignature    = refusal("token_signature", "the token's signature is wrong")
	errNoExpiry     = refusal("token_expiry_missing", "the token has no exp claim")
	errBadTime      = refusal("token_time_invalid", "the token's exp, nbf and iat claims must be seconds since 1970, before the year 10000")
	errExpired      = refusal("token_expired", "the token has expired")
	errNotYetValid  = refusal("token_not_yet_valid", "the token's nbf or iat claim is in the future; check the clocks of the issuer and this server")
	errTokenSubject = refusal("token_subject", "the token needs a sub claim of "+textRule, maxSubjectBytes)

	errSubjectRequired = fault.New(fault.Forbidden, "subject_required", "a service token is not a person; send Nearby-Subject to act for one")
	errPoolRequired    = fault.New(fault.Forbidden, "pool_required", "this issuer puts people in pools, and the token's pool claim is absent or is not one value of "+textRule, maxPoolBytes)
	errPoolHeader      = fault.New(fault.Forbidden, "pool_required", "this issuer puts people in pools; send the value of the person's pool claim in Nearby-Pool")
	errIssuerForbidden = fault.New(fault.Forbidden, "issuer_forbidden", "this token may not act for that issuer's people; see the acts_for setting")
	errUnknownIssuer   = fault.New(fault.Invalid, "unknown_issuer", "no issuer has that name; give its name from the configuration, not its URL")
	errBadSubject      = fault.New(fault.Invalid, "invalid_subject", "a subject must be "+textRule, maxSubjectBytes)
	errBadPool         = fault.New(fault.Invalid, "invalid_pool", "a pool must be "+textRule, maxPoolBytes)
	errPoolUnexpected  = fault.New(fault.Invalid, "pool_unexpected", "this issuer has no pool claim, so its people cannot be given a pool; leave out Nearby-Pool")

	errProviderDown = fault.Outage("identity_provider_unavailable", "the identity provider's signing keys cannot be fetched; try again", nil)
	errKeysPending  = fault.Outage("identity_keys_pending", "the token's signing key is not known yet, and the issuer's keys are being fetched; try again", nil)
)

func refusal(code, format string, args ...any) *fault.Error {
	return fault.New(fault.Unauthenticated, code, format, args...)
}
