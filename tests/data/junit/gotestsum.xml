<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="10" failures="3" errors="1" time="9.927494">
	<testsuite tests="0" failures="0" time="0.011000" name="example.com/shop/boot" timestamp="2026-12-29T13:34:38Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">error: no database&#xA;FAIL&#x9;example.com/shop/boot&#x9;0.011s&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="10" failures="2" time="0.022000" name="example.com/shop/cart" timestamp="2026-12-29T13:34:38Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/cart" name="TestTotal/$5_(net)_[a|b]+1.5" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal/$5_(net)_[a|b]+1.5&#xA;    cart_test.go:6: got 1200, want 1250&#xA;    --- FAIL: TestTotal/$5_(net)_[a|b]+1.5 (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal&#xA;--- FAIL: TestTotal (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestLater" time="0.000000">
			<skipped message="=== RUN   TestLater&#xA;    cart_test.go:15: &#xA;--- SKIP: TestLater (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/1.5" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/125" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/a/b" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/same" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/same#01" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal/tab\x01" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTotalTwice" time="0.000000"></testcase>
	</testsuite>
</testsuites>