<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="parent" time="0.002365" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="child" time="0.001104" classname="test"/>
	</testsuite>
	<testsuite name="other" time="0.000859" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="vm">
		<testcase name="one" time="0.000188" classname="test"/>
		<testcase name="two" time="0.000185" classname="test" failure="got 1200">
			<failure type="testCodeFailure" message="got 1200">
Error [ERR_TEST_FAILURE]: got 1200
    at TestContext.&lt;anonymous> (/ci/shop/sub/test/sub.test.js:1:205) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: got 1200
      at TestContext.&lt;anonymous> (/ci/shop/sub/test/sub.test.js:1:231)
      at TestContext.&lt;anonymous> (/ci/shop/sub/test/sub.test.js:1:205)
}
			</failure>
		</testcase>
	</testsuite>
	<testcase name="alone" time="0.000141" classname="test"/>
	<!-- tests 6 -->
	<!-- suites 0 -->
	<!-- pass 3 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 151.369379 -->
</testsuites>
