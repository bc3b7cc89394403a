<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.493" tests="7" errors="0" skipped="1" failures="2">
  <properties>
    <property name="java.version" value="17.0.15"/>
  </properties>
  <testcase name="rounds{int}[1]" classname="shop.CartTest" time="0.172"/>
  <testcase name="rounds{int}[2]" classname="shop.CartTest" time="0.042">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at shop.CartTest.rounds(CartTest.java:10)
]]></failure>
  </testcase>
  <testcase name="totalTwice" classname="shop.CartTest" time="0.005"/>
  <testcase name="later" classname="shop.CartTest" time="0">
    <skipped message="public void shop.CartTest.later() is @Disabled"/>
  </testcase>
  <testcase name="total" classname="shop.CartTest" time="0">
    <failure message="expected: &lt;1250&gt; but was: &lt;1200&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1250> but was: <1200>
	at shop.CartTest.total(CartTest.java:6)
]]></failure>
  </testcase>
  <testcase name="informed{TestInfo}" classname="shop.CartTest" time="0.008"/>
  <testcase name="adds" classname="shop.CartTest$Empty" time="0.009"/>
</testsuite>