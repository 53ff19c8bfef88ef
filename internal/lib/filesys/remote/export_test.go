package remote

// These are for the tests of the back ends, which import this package.
var (
	OnEachCloud = onEachCloud
	Must        = must
	Reach       = reach
	Put         = put
)
