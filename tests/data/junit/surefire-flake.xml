<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="bank.HookTest" time="0.001" tests="2" errors="1" skipped="0" failures="0">
  <properties>
    <property name="java.version" value="17.0.15"/>
  </properties>
  <testcase name="calls" classname="bank.HookTest" time="0.001">
    <flakyError message="webhook timed out" type="java.net.SocketTimeoutException">
      <stackTrace>java.net.SocketTimeoutException: webhook timed out
	at bank.HookTest.calls(HookTest.java:5)
</stackTrace>
    </flakyError>
  </testcase>
</testsuite>